#!/usr/bin/env bats
# Node under pcrecord, with no flags from the user.

load ../../support/node

setup() {
	need_program node
	enter_sandbox
}

teardown() {
	[[ ! -s out ]] || rm -f "$(node_map)"
	leave_sandbox
}

@test "a script that npm starts has JavaScript names, and leaves no files" {
	check_node_through_npm
}

@test "interpreted functions have frames" {
	check_node_interpreted
}

@test "the user's NODE_OPTIONS still apply" {
	NODE_OPTIONS='--title="my own"' record node "$NODE_SHAPES" 0.1 >out
	assert_contains "$(<out)" "my own"
	assert_contains "$(pcreport -l 2>/dev/null)" shapes.js
	node_left_nothing
}

@test "a map or a log that the user asks for is kept" {
	echo "node --perf-basic-prof $NODE_SHAPES 0.3" >map.sh
	record sh map.sh >out
	[[ -s $(node_map) ]]
	rm "$(node_map)"
	record node --prof "$NODE_SHAPES" 0 >out
	grep -q profiler,begin isolate-*
}

@test "no files are left when pcrecord is killed" {
	background pcrecord node "$NODE_SHAPES" 0 go >out 2>record.log
	local recorder=$!
	wait_until test -s out
	stop_on_leaving "$(head -n 1 out)"
	wait_until pgrep -P "$recorder" -x sh
	[[ -s $(node_map) ]]
	kill -KILL "$recorder"
	wait_until test ! -e "$(node_map)"
}

@test "an attach that cannot name the code says what to restart with" {
	background node "$NODE_SHAPES" 0.3 go >out
	local node=$!
	wait_until test -s out
	attach "$node"
	assert_contains "$(<record.log)" "NODE_OPTIONS='--perf-basic-prof"
}
