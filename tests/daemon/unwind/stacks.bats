#!/usr/bin/env bats
# Call stacks of code that has no frame pointers.

load ../../support/helpers
load ../../support/stacks

setup_file() {
	build_workload "$BATS_FILE_TMPDIR/stacks" stacks.c -fomit-frame-pointer
}

setup() {
	enter_sandbox
	cp "$BATS_FILE_TMPDIR/stacks" .
}

teardown() {
	leave_sandbox
}

@test "one leaf is divided between its two callers, one of them behind qsort" {
	pcrecord -g -e CPU_CLOCK ./stacks split 0.4 >share
	pcreport --format=folded >folded
	assert_split folded "$(<share)"
}

@test "a static program unwinds rightly at every instruction" {
	build_workload frames frames.c -static -fomit-frame-pointer
	"$BUILD_DIR/tests/tools/unwind_steps" ./frames >steps
	assert_every_step_unwinds steps
}
