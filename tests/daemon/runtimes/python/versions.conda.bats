#!/usr/bin/env bats
# The oldest and newest Python that pcprof knows. PCPROF_PYTHONS="3.10 3.12" chooses others.

load ../../../support/helpers
load ../../../support/conda
load checks

setup() {
	enter_sandbox
}

teardown() {
	leave_sandbox
}

for_each_python() {
	local version
	for version in ${PCPROF_PYTHONS:-3.9 3.14}; do
		echo "Python $version"
		use_conda "python=$version"
		PYTHON=$CONDA_ENV/bin/python "$1"
	done
}

@test "the layouts agree with each version's headers" {
	for_each_python check_layout
}

@test "two callers of one function get their shares, and its hot line is named" {
	for_each_python check_split
}

@test "very short calls are not given each other's callers" {
	for_each_python check_short_calls
}

@test "names are qualified, and zlib lies beneath the function that called it" {
	for_each_python check_native_and_qualified
}

@test "generators and coroutines have their callers" {
	for_each_python check_generators
}

@test "from 3.12 too, calls from C and tasks that take turns keep their own callers" {
	PCPROF_PYTHONS=${PCPROF_PYTHONS:-3.14} for_each_python check_called_both_ways
	PCPROF_PYTHONS=${PCPROF_PYTHONS:-3.14} for_each_python check_tasks
}

@test "threads and forked children have their own stacks" {
	for_each_python check_workers
}

# This version's loop leaves its instruction pointer stale while it returns.
@test "time spent freeing variables does not go to a call that has ended" {
	PCPROF_PYTHONS=${PCPROF_PYTHONS:-3.12} for_each_python check_teardown
}

@test "with --wall, two callers of one waiting function get their shares" {
	for_each_python check_pauses_both_ways
}

@test "callers are found beyond C code that realigns its stack" {
	for_each_python check_realigned
}

@test "with BPF, the newest has exact stacks" {
	use_conda python=3.14
	PYTHON=$CONDA_ENV/bin/python check_exact
}
