#!/usr/bin/env bats
# Who can read a session, in each state that it can be in.

load ../../support/helpers

setup() {
	enter_sandbox
	need_root
	open_to_nobody
	SESSION=$PCPROF_DIR/samples/current.db
}

teardown() {
	leave_sandbox
}

# as UID GID COMMAND...
as() {
	PATH=$BATS_TEST_TMPDIR/bin:$PATH setpriv --reuid="$1" --regid="$2" --clear-groups "${@:3}"
}

has_samples() {
	pcreport "session:$SESSION" >/dev/null 2>&1
}

# Leaves a writer, as if started by user 5001 through sudo, waiting for more input on descriptor 8.
start_writer() {
	mkfifo input
	exec 8<>input
	# shellcheck disable=SC2016 # for the inner shell
	SUDO_UID=5001 background sh -c 'umask 077; exec make-session "$1" <input 8>&-' sh "$SESSION"
	WRITER=$!
	printf 'count symbol=f samples=7\nslice\n' >&8
	wait_until has_samples
}

assert_access() {
	local file
	run -0 --separate-stderr as 5001 5001 pcreport -l --format=json "session:$SESSION"
	assert_equal "$(jq -c '.rows[] | [.symbol, .samples]' <<<"$output")" '["f",[7]]'
	run -1 as 5002 5002 pcreport "session:$SESSION"
	assert_contains "$output" 'Permission denied'
	for file in "$SESSION"*; do
		as 5001 5001 test -r "$file"
		run -1 as 5001 5001 test -w "$file"
		run -1 as 5002 0 test -r "$file"
	done
}

@test "the sudo user alone reads root's session, live and after it is closed" {
	start_writer
	[[ -s $SESSION-wal ]]
	assert_access
	refute_contains "$(as 5001 5001 pcreport "session:$SESSION" 2>&1)" unclean
	exec 8>&-
	wait "$WRITER"
	assert_equal "$(ls "$PCPROF_DIR/samples")" current.db
	assert_access
	assert_equal "$(as 5001 5001 sqlite3 "$SESSION" 'SELECT * FROM symbol_samples')" 'CPU_CLOCK|/bin/app|/bin/app|f|7'
}

@test "the sudo user alone reads root's session after kill -9, and is told of it" {
	start_writer
	kill -KILL "$WRITER"
	wait "$WRITER" || true
	assert_access
	assert_contains "$(as 5001 5001 pcreport "session:$SESSION" 2>&1)" clean
}

@test "a group reads the daemon's session and cannot write it" {
	pcontrol --setup --group=nogroup --pid=$$ --event=CPU_CLOCK:1000000 >/dev/null 2>&1
	pcontrol --start >/dev/null 2>&1
	pcontrol --dump
	for state in live closed; do
		assert_equal "$state $(as 5002 65534 sqlite3 "$SESSION" 'SELECT collector FROM run')" "$state pcprofd"
		for file in "$SESSION"*; do
			run -1 as 5002 65534 test -w "$file"
			run -1 as 5002 5002 test -r "$file"
		done
		[[ $state == closed ]] || pcontrol --shutdown >/dev/null 2>&1
	done
}

@test "a closed session reads from a read-only mount" {
	unshare -m true || skip "needs mount namespaces"
	echo 'count symbol=f samples=7' | make-session "$SESSION"
	# shellcheck disable=SC2016 # for the inner shell
	run -0 unshare -m sh -ec 'mount --bind "$1" "$1"; mount -o remount,bind,ro "$1"; pcreport -l' sh "$PCPROF_DIR"
	assert_contains "$output" '100.000  f'
}

@test "on a file system without ACLs, the sudo user is told that this is the cause" {
	unshare -m true || skip "needs mount namespaces"
	mkdir plain
	# shellcheck disable=SC2016 # for the inner shell
	run -1 unshare -m sh -ec 'mount -t ramfs -o mode=755 none plain
		echo count | SUDO_UID=5001 make-session plain/a.db
		PATH=$1/bin:$PATH setpriv --reuid=5001 --regid=5001 --clear-groups pcreport session:plain/a.db' sh "$BATS_TEST_TMPDIR"
	assert_contains "$output" 'its file system has no ACLs'
}
