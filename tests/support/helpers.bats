#!/usr/bin/env bats
# The helpers themselves: a fault there would pass, or fail, other tests unseen.
load helpers

setup() { enter_sandbox; }
teardown() { leave_sandbox; }

@test "leaving stops what the test started, and spares a later holder of a pid" {
	background sleep 600
	local started=$! status=0
	background sleep 600
	local stranger=$!
	sed -i "s/^$stranger .*/$stranger 1/" "$BATS_TEST_TMPDIR/pids"
	leave_sandbox
	kill -TERM "$stranger"
	wait "$stranger" || status=$?
	assert_equal "$status" 143
	wait "$started" || status=$?
	assert_equal "$status" 137
}

@test "what a failed command leaves satisfies no assertion" {
	assert_between 1.5e3 -1 1e9
	run ! assert_contains text ''
	run ! assert_between '' 0 9
	run ! assert_between 5 '' 9
	run ! assert_between $'5\n99' 0 9
}
