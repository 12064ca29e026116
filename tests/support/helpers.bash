# What every command test shares.
# shellcheck shell=bash disable=SC2154 # bats sets status, output and stderr

bats_require_minimum_version 1.5.0

SOURCE_DIR=$(realpath "${BASH_SOURCE[0]%/*}/../..")
BUILD_DIR=${PCPROF_BUILD:-$SOURCE_DIR/build}
WORKLOADS=$SOURCE_DIR/tests/workloads
PATH=$BUILD_DIR:$PATH
unset DEBUGINFOD_URLS SUDO_UID SUDO_GID SUDO_USER
export PCPROF_CACHE=$BATS_RUN_TMPDIR/cache

# Gives the test its own home and working directory. Call it from setup().
enter_sandbox() {
	export PCPROF_DIR=$BATS_TEST_TMPDIR/home
	mkdir -p "$BATS_TEST_TMPDIR/work"
	cd "$BATS_TEST_TMPDIR/work" || return
}

# birth_of PID: its start time, or nothing if it is gone.
birth_of() {
	sed -n '$s/.*) //p' "/proc/$1/stat" 2>/dev/null | cut -d ' ' -f 20
}

# stop_on_leaving PID: by then its number may be that of another test's process, which is spared.
stop_on_leaving() {
	echo "$1 $(birth_of "$1")" >>"$BATS_TEST_TMPDIR/pids"
}

# kill_with_descendants PID: a killed recorder would otherwise leave its command spinning.
kill_with_descendants() {
	local child
	kill -STOP "$1" 2>/dev/null || return 0
	for child in $(pgrep -P "$1"); do
		kill_with_descendants "$child"
	done
	kill -KILL "$1" 2>/dev/null || true
}

# Stops what the test started. Call it from teardown().
leave_sandbox() {
	local pid birth
	if [[ -e $PCPROF_DIR/daemonrc ]]; then
		pcontrol --shutdown >/dev/null 2>&1 || true
	fi
	[[ -e $BATS_TEST_TMPDIR/pids ]] || return 0
	while read -r pid birth; do
		if [[ $birth && $(birth_of "$pid") == "$birth" ]]; then
			kill_with_descendants "$pid"
		fi
	done <"$BATS_TEST_TMPDIR/pids"
}

# background COMMAND...: starts it, leaves its pid in $!, and has leave_sandbox stop it.
background() {
	"$@" 3>&- &
	stop_on_leaving "$!"
}

# wait_until COMMAND...: retries for up to a minute.
wait_until() {
	local deadline=$((SECONDS + 60))
	until "$@"; do
		((SECONDS < deadline)) || complain "timed out waiting for: $*" || return
		sleep 0.02
	done
}

# build_workload OUTPUT SOURCE [FLAGS...]: compiles tests/workloads/SOURCE, with $WORKLOAD_CC or gcc.
build_workload() {
	"${WORKLOAD_CC:-gcc}" -O2 -g -D_GNU_SOURCE -pthread -I"$SOURCE_DIR" -o "$1" "$WORKLOADS/$2" "${@:3}"
}

# Those that users type: one named COMMAND-PART is run by its command.
built_commands() {
	find "$BUILD_DIR" -maxdepth 1 -type f -name 'pc*' ! -name '*-*' -perm -u+x -printf '%f\n'
}

# copy_programs BUILD DESTINATION
copy_programs() {
	find "$1" -maxdepth 1 -type f -name 'pc*' -perm -u+x -exec cp -t "$2" {} +
}

# Lets `as_nobody` use the test's directory and the programs under test.
open_to_nobody() {
	local dir=$BATS_TEST_TMPDIR
	mkdir -p "$dir/bin"
	copy_programs "$BUILD_DIR" "$dir/bin"
	chmod 1777 "$dir/work"
	while [[ $dir == "$BATS_RUN_TMPDIR"* ]]; do
		chmod o+x "$dir"
		dir=${dir%/*}
	done
}

as_nobody() {
	PATH=$BATS_TEST_TMPDIR/bin:$PATH setpriv --reuid=65534 --regid=65534 --clear-groups "$@"
}

# For a test that one pause of the machine fails, and that a margin for that would make useless. It
# gets a second try. Never use this where the fault that is being sought may itself be rare.
allow_for_a_pause() {
	# shellcheck disable=SC2034 # bats reads it
	BATS_TEST_RETRIES=1
}

need_root() {
	((EUID == 0)) || skip "needs root"
}

need_program() {
	command -v "$1" >/dev/null || skip "needs $1"
}

# For as_nobody to record its own processes.
need_unprivileged_events() {
	(($(</proc/sys/kernel/perf_event_paranoid) <= 2)) || skip "needs perf_event_paranoid 2 or less"
}

need_tracefs() {
	[[ -d /sys/kernel/tracing/events/syscalls ]] || skip "needs system-call tracepoints"
}

need_bpf() {
	grep -q 'define HAVE_BPF' "$BUILD_DIR/config.h" || skip "needs a build with BPF"
}

need_zydis() {
	grep -q 'define HAVE_ZYDIS' "$BUILD_DIR/config.h" || skip "needs a build with Zydis"
}

complain() {
	printf '%s\n' "$@" >&2
	return 1
}

assert_equal() {
	[[ $1 == "$2" ]] || complain "expected: $2" "     got: $1"
}

# An empty needle is in everything, and comes from a command that failed.
assert_contains() {
	[[ $2 && $1 == *"$2"* ]] || complain "expected to find: $2" "in: $1"
}

refute_contains() {
	[[ $1 != *"$2"* ]] || complain "expected not to find: $2" "in: $1"
}

# assert_between VALUE LOW HIGH, with fractions. Each must be one number.
assert_between() {
	awk -v value="$1" -v low="$2" -v high="$3" \
		'function is_number(text) { return text ~ /^ *-?[0-9.]+(e[-+]?[0-9]+)?$/ }
		BEGIN {
			exit !(is_number(value) && is_number(low) && is_number(high) &&
				value + 0 >= low && value + 0 <= high)
		}' ||
		complain "expected $1 to lie between $2 and $3"
}

# assert_at_least VALUE LOW: for a figure that has no true upper bound, such as a count of losses.
assert_at_least() {
	assert_between "$1" "$2" 1e18
}

# ms_since TIME: the milliseconds since an earlier $EPOCHREALTIME. Load stretches this as much as
# whatever it timed, so it makes an upper bound that is both tight and safe.
ms_since() {
	echo $(((${EPOCHREALTIME/./} - ${1/./}) / 1000 + 1))
}

# run_on PID: waits until the process has used another 30 ms or so of CPU time.
run_on() {
	wait_until has_cpu_ticks "$1" $(($(cpu_ticks "$1") + 4))
}

cpu_ticks() {
	sed 's/.*) //' "/proc/$1/stat" | awk '{ print $12 + $13 }'
}

has_cpu_ticks() {
	(($(cpu_ticks "$1") >= $2))
}

# assert_share PART WHOLE EXPECTED: PART of WHOLE samples fits the share EXPECTED (0 to 1), within
# six standard errors and two points of bias.
assert_share() {
	awk -v part="$1" -v whole="$2" -v share="$3" 'BEGIN {
		if (whole < 50) exit 1
		exit (part / whole - share) ^ 2 > (6 * sqrt(share * (1 - share) / whole) + 0.02) ^ 2
	}' || complain "expected a share of $3, got $1 of $2"
}

# samples_in KEY SUFFIX [PCREPORT ARGUMENTS...]: the first event's samples in the rows whose
# symbol, image or app is SUFFIX or ends in /SUFFIX.
samples_in() {
	pcreport -l --format=json "${@:3}" | jq --arg key "$1" --arg name "$2" \
		'[.rows[] | select(.[$key] | . == $name or endswith("/" + $name)) | .samples[0]] | add // 0'
}
