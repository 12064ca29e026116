#!/usr/bin/env bats
# --wall on a whole machine and on a cgroup, which copy stacks and so are tried only in a guest.

load helpers
load ../support/wall

setup_file() {
	guest_workload amd64 waiting waiting.c
	cp "$GUEST_DIR/waiting" "$GUEST_DIR/outsider"
	in_guest amd64 <<'SCRIPT'
mountpoint -q /sys/fs/cgroup || mount -t cgroup2 none /sys/fs/cgroup
mkdir /sys/fs/cgroup/inside
./outsider deadlock &
(echo 0 >/sys/fs/cgroup/inside/cgroup.procs && exec ./waiting turns 1000) &
step system pcrecord --wall -s -o system.db ./waiting phases 0.5
step cgroup pcrecord --wall --cgroup=/inside -o cgroup.db --duration=2s
kill %1 %2
SCRIPT
}

setup() {
	enter_guest_results
}

@test "on the whole machine, a new program has its stopwatch's time, and a stuck one is found" {
	recall system
	assert_equal "$status" 0
	refute_contains "$stderr" 'without privilege'
	refute_contains "$stderr" 'switches were lost'
	for name in long_sleep read_pipe take_mutex; do
		ms=$(awk -v name=$name '$1 == name { print int($2 * 1000) }' <<<"$output")
		assert_between "$(ms_in ";main;(.*;)?${name}[; ]" system.db)" $((ms * 9 / 10)) $((ms * 11 / 10))
	done
	assert_between "$(ms_in ';lock_forwards;' state:lock system.db)" 2400 600000
	assert_between "$(ms_in 'kthread;.*worker_thread' --idle system.db)" 2400 60000000
}

@test "in a cgroup, its members' waits count and no others" {
	recall cgroup
	assert_equal "$status" 0
	refute_contains "$stderr" 'without privilege'
	assert_between "$(ms_in 'nap;' cgroup.db)" 1500 60000
	assert_between "$(ms_in 'nap;' state:sleeping cgroup.db)" 300 60000
	assert_equal "$(sqlite3 cgroup.db 'SELECT DISTINCT command FROM command_samples')" waiting
}
