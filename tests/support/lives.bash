# For the tests of processes and the files behind them.
# shellcheck shell=bash disable=SC2154 # bats sets status and stderr

# named FUNCTION FILE [FLAGS...]: a program, or with -shared a library, that spins in FUNCTION.
named() {
	build_workload "$2" lives/named.c -DNAME="$1" -fPIC "${@:3}"
}

# The first event at 4,000 samples a second, so that short runs suffice.
FAST=CPU_CLOCK:250007

record() {
	pcrecord -e "$FAST" "$@" 2>record.log
}

# linger_until_named FUNCTION: the program that spins in it will not end before the next recording
# has that name. Some files can be reached only through a live process, and load can delay the
# collector for longer than a test's program runs.
linger_until_named() {
	export LINGER=$PWD/linger
	rm -rf pcprof_data
	touch "$LINGER"
	background end_lingering "$1"
}

is_named() {
	pcreport -l --session-dir=pcprof_data 2>/dev/null | grep -w "$1" >/dev/null
}

end_lingering() {
	wait_until is_named "$1" || true
	rm "$LINGER"
}

# prefix_for_user USER: words that run a command as USER without a shell in between, so that a
# command in the background keeps the pid in $!. It needs open_to_nobody.
prefix_for_user() {
	echo "setpriv --reuid=$(id -u "$1") --regid=$(id -g "$1") --clear-groups" \
		"env PATH=$BATS_TEST_TMPDIR/bin:$PATH"
}

# attach PID [OPTIONS...]: records PID, which waits for the file `go`, until it ends.
attach() {
	# shellcheck disable=SC2086 # PROFILER is an optional prefix of several words
	background ${PROFILER-} pcrecord -e "$FAST" -p "$@" 2>record.log
	local recorder=$!
	wait_until grep -q 'Profiler started' record.log
	touch go
	wait "$1"
	kill -INT "$recorder" 2>/dev/null || true
	wait "$recorder"
}

# assert_spun FUNCTION SECONDS [SPECIFICATION...]: FUNCTION has the samples that are due. A stolen
# CPU or a late timer can take some away; none may be counted twice. One pause of the machine takes
# as many from a short run as from a long one, so a short one may lose a larger share.
assert_spun() {
	assert_between "$(samples_in symbol "$1" "${@:3}" 2>/dev/null)" \
		"$(awk "BEGIN { print $2 * 4000 * ($2 < 0.3 ? 0.5 : 0.65) }")" \
		"$(awk "BEGIN { print $2 * 4000 * 1.2 }")"
}

assert_absent() {
	assert_equal "$(samples_in symbol "$@" 2>/dev/null)" 0
}
