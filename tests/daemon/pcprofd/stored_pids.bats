#!/usr/bin/env bats
# What the daemon does once every stored pid has exited. It stays paused, so nothing is sampled.
load ../../support/helpers
load ../../support/control

setup() {
	enter_sandbox
}

teardown() { leave_daemon_sandbox; }

# store_ended_pid [OPTIONS...]: leaves the pid in $ENDED.
store_ended_pid() {
	background sleep 600
	ENDED=$!
	pcontrol --pid="$ENDED" "$@"
	kill "$ENDED"
	wait "$ENDED" || true
}

@test "a start fails, every time, until the processes are chosen anew" {
	store_ended_pid --callgraph=8
	for command in 'pcontrol --start-daemon' 'pcprofd --paused'; do
		# shellcheck disable=SC2086 # several words
		run -1 $command
		assert_contains "$output" "every process of the stored --pid=$ENDED has exited"
		assert_contains "$output" --pid=none
		status_has 'Daemon not running'
	done
	pcontrol --start-daemon --pid=$$
	status_has 'Call-graph depth: 8'
	status_lacks 'targets are gone'
}

@test "a daemon whose targets are gone says so, and does not resume" {
	background sleep 600
	target=$!
	pcontrol --start-daemon --pid="$target"
	kill "$target"
	wait "$target" || true
	status_has "The targets are gone: every process of the stored --pid=$target has exited"
	run -1 pcontrol --start
	status_has 'Daemon paused'
}
