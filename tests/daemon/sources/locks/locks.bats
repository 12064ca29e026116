#!/usr/bin/env bats
# Only our own processes are watched here, and never acquisitions: tests/guest/locks.bats does those.
# shellcheck disable=SC2154 # bats sets stderr
load ../../../support/helpers
load ../../../support/locks

setup_file() {
	export MUTEXES=$BATS_FILE_TMPDIR/mutexes
	build_workload "$MUTEXES" mutexes.c
}

setup() {
	need_lock_tracepoints
	enter_sandbox
}

teardown() { leave_sandbox; }

# record SAMPLING ARGUMENTS...: leaves the workload's output in `truth` and the report in `report`.
record() {
	pcrecord --locks --lock-sample="$1" "${@:2}" >truth 2>messages
	pcreport --locks --format=json >report
}

@test "hot and cold mutexes are named, ranked and counted exactly, in a child of the command" {
	record 1,0,1 sh -c "$MUTEXES 200; true"
	assert_equal "$(jq -r '[.rows[] | select(.type == "user-mutex")][0].lock' report)" hot_mutex
	assert_equal "$(lock_figure report hot_mutex \
		'[.callers[] | "\(.symbol) \(.contentions)"] | sort | join(" ")')" "take_often 200 take_seldom 3"
	assert_equal "$(lock_figure report cold_mutex '"\(.contentions) \(.acquisitions)"')" "2 null"
	assert_between "$(lock_figure report hot_mutex '.callers[] | select(.symbol == "take_seldom").wait_ns')" \
		180e6 "$(awk '$1 == "hot_seldom" { print $3 }' truth)"
	assert_equal "$(lock_figure report idle_condition '"\(.type) \(.idle) \(.callers[0].symbol)"')" \
		"user-condition true await_work"
	jq -e 'any(.rows[]; .type == "user-mutex" and (.lock | test("^#[0-9a-f]{8} in take_seldom$")))' report
	assert_contains "$(pcreport --locks)" "Acquisitions and hold times: not measured"
}

@test "a threshold removes short waits, and other processes are not counted" {
	cp "$MUTEXES" bystander
	background ./bystander 2000 >/dev/null
	record 50000000,0,1 "$MUTEXES" 50
	jq -e 'all(.rows[]; .mean_wait_ns >= 50000000 and (.app // "" | endswith("bystander") | not))' report
	assert_equal "$(lock_figure report hot_mutex '.callers[] | select(.symbol == "take_seldom").contentions')" 3
	assert_between "$(lock_figure report hot_mutex .contentions)" 3 20
}

@test "a full table is counted, with its cure" {
	record 1,0,1 --buffer-size=2 "$MUTEXES" 20
	assert_at_least "$(jq .lost report)" 1
	assert_contains "$(<messages)" "Enlarge it with --buffer-size"
}

@test "without the kernel's BTF, the message says so and the command runs" {
	unshare --mount true || skip "needs mount namespaces"
	[[ ! -e /boot/vmlinux-$(uname -r) && ! -e /usr/lib/debug/boot ]] || skip "BTF is found elsewhere"
	run -0 unshare --mount sh -c \
		'mount -t tmpfs none /sys/kernel/btf && pcrecord --locks --lock-sample=1,0,1 touch ran'
	assert_contains "$output" "CONFIG_DEBUG_INFO_BTF"
	[[ -e ran ]]
}

@test "without the tracepoints, the message names them and the command runs" {
	unshare --mount true || skip "needs mount namespaces"
	mkdir btf
	LC_ALL=C sed s/btf_trace_contention_/btf_trace_CONTENTION_/g /sys/kernel/btf/vmlinux >btf/vmlinux
	run -0 unshare --mount sh -c \
		'mount --bind btf /sys/kernel/btf && pcrecord --locks --lock-sample=1,0,1 touch ran'
	assert_contains "$output" "lacks the lock:contention_begin tracepoint of Linux 5.19"
	[[ -e ran ]]
}

@test "without privilege, CPU samples go on" {
	need_unprivileged_events
	open_to_nobody
	run -0 --separate-stderr as_nobody pcrecord --locks --lock-sample=1,0,1 \
		bash -c 'for ((i = 0; i < 50000; i++)); do :; done'
	assert_contains "$stderr" "BPF needs root"
	assert_contains "$stderr" "Next: pcreport -l -t1"
	assert_at_least "$(pcreport --format=json | jq '.events[0].samples')" 5
}
