#!/usr/bin/env bats
# What describes an interpreter's machine code keeps the samples in its loop, which other reports
# give to the interpreted functions. This Python has symbols and lines, unlike Debian's.

load ../../../support/helpers
load ../../../support/conda

LOOP=_PyEval_EvalFrameDefault

setup() {
	use_conda python=3.13
	enter_sandbox
	pcrecord -g -e CPU_CLOCK:100000 python3 -c 'for i in range(10**7): pass' 2>record.log
}

teardown() {
	leave_sandbox
}

@test "the formats for compilers use native frames" {
	local format
	for format in order bolt llvm; do
		pcreport --format="$format" -o default '*/python3.13'
		pcreport --format="$format" -o native --frames=native '*/python3.13'
		grep -q "$LOOP" default
		cmp default native
	done
	pcreport --format=llvm -o both --frames=both '*/python3.13' || touch both
	run -1 cmp -s default both
}

@test "assembly uses native frames, and a Python function is sent to its source" {
	need_program objdump
	pcannotate -a -i "$LOOP" | grep " $LOOP total" >default
	pcannotate -a -i "$LOOP" --frames=native | grep " $LOOP total" >native
	cmp default native
	run -1 pcannotate -a -i '<module>'
	assert_contains "$output" "pcannotate -s '<module>'"
}
