#!/usr/bin/env bats
# What the daemon does once every stored pid has exited. It stays paused, so nothing is sampled.
load ../../support/helpers
load ../../support/control

setup() {
	need_root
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

@test "the start that widens the setup says so, also after one that failed" {
	store_ended_pid
	mkdir "$PCPROF_DIR/control"
	run -1 pcontrol --start-daemon
	rmdir "$PCPROF_DIR/control"
	run -0 --separate-stderr pcontrol --start-daemon
	assert_contains "$stderr" "--pid=$ENDED has exited, so the whole system is profiled instead"
	assert_contains "$(<"$PCPROF_DIR/samples/pcprofd.log")" "profiling system"
	refute_contains "$(<"$PCPROF_DIR/daemonrc")" PIDS
}

@test "stacks, locks and paths stay off at every start, until processes are chosen anew" {
	need_bpf
	store_ended_pid --callgraph=8 --locks --lock-sample=1,0,1 --path=kfree
	for _ in 1 2; do
		run -0 --separate-stderr pcontrol --start-daemon
		assert_contains "$stderr" "profiled instead, without --callgraph or --locks or --path."
		status_has 'Call-graph depth: 0'
		status_has 'Lock profiling: off'
		status_lacks kfree
		pcontrol --shutdown
	done
	for chosen in $$ none; do
		pcontrol --pid="$chosen"
		status_has 'Call-graph depth: 8'
		status_has 'Lock profiling: on'
		status_has kfree
	done
}
