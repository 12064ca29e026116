#!/usr/bin/env bats
# Work that Go's runtime does for a goroutine on another stack.

load ../../support/helpers
load ../../support/stacks

setup() { enter_sandbox; }
teardown() { leave_sandbox; }

@test "growing a stack is under its goroutine or truncated, with and without symbols" {
	need_program go
	local flags
	for flags in '' '-s -w'; do
		GOCACHE=$BATS_TEST_TMPDIR/cache go build -ldflags="$flags" -o grow "$WORKLOADS/growing_stacks.go"
		pcrecord -g -e CPU_CLOCK:250007:0:0:1 ./grow
		pcreport --format=folded >folded
		assert_stacks folded ';runtime.newstack' '^grow;([[]truncated]|runtime.goexit[^;]*);' 1
		assert_stacks folded ';runtime.copystack' ';main.deep;|truncated' 0.7
	done
}
