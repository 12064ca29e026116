#!/usr/bin/env bats
# Go code whose frame pointers do not simply lead to its callers.

load ../../support/helpers
load ../../support/stacks

setup() { enter_sandbox; }
teardown() { leave_sandbox; }

@test "growing a stack is under its goroutine or truncated, with and without symbols" {
	need_program go
	local flags
	for flags in '' '-s -w'; do
		GOCACHE=$BATS_RUN_TMPDIR/go go build -ldflags="$flags" -o grow "$WORKLOADS/growing_stacks.go"
		pcrecord -g -e CPU_CLOCK:250007:0:0:1 ./grow
		pcreport --format=folded >folded
		assert_stacks folded ';runtime.newstack' '^grow;([[]truncated]|runtime.goexit[^;]*);' 1
		assert_stacks folded ';runtime.copystack' ';main.deep;|truncated' 0.7
	done
}

@test "assembly that uses the frame pointer for data has its callers" {
	need_program go
	GOCACHE=$BATS_RUN_TMPDIR/go go build -o hashing "$WORKLOADS/hashing.go"
	pcrecord -g -e CPU_CLOCK:250007:0:0:1 ./hashing
	pcreport --format=folded >folded
	assert_stacks folded ';crypto[^;]*block' '^hashing;runtime.goexit[^;]*;runtime.main;main.main;main.work;crypto' 0.9
}
