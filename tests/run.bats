#!/usr/bin/env bats
# The test runner: what it must not let pass.
load support/helpers

setup() { enter_sandbox; }
teardown() { leave_sandbox; }

# run_case STATUS BODY: runs a file of one test, and expects that status from the runner.
run_case() {
	printf '@test "case" {\n%s\n}\n' "$2" >case.bats
	run "-$1" env -i PATH="${PATH#*"$BATS_LIBEXEC":}" PCPROF_CI="$PCPROF_CI" "$SOURCE_DIR/tests/run" case.bats
}

@test "in CI, only the listed reasons for skipping pass, each in its own place" {
	PCPROF_CI='' run_case 0 'skip "needs gdc"'
	PCPROF_CI=host run_case 1 'skip "needs gdc"'
	assert_contains "$output" 'needs gdc (tests/skips.txt does not allow this)'
	PCPROF_CI=host run_case 0 'skip "the two threads seldom met"'
	PCPROF_CI=host run_case 1 'skip "needs clickhouse-server"'
	PCPROF_CI=debian13 run_case 0 'skip "needs clickhouse-server"'
}

@test "a sanitizer's report fails the file although nobody sees the process end" {
	local PCPROF_CI='' fault
	cat >faulty.c <<-'END'
		#include <limits.h>
		#include <stdlib.h>
		int main(int argc, char **argv)
		{
			volatile int largest = INT_MAX;
			char *volatile block = malloc(1);

			free(block);
			return *argv[1] == 'h' ? *block : *argv[1] == 'o' ? largest + argc : 0;
		}
	END
	gcc -g -fsanitize=address,undefined -fno-sanitize-recover=all -o faulty faulty.c
	run_case 0 './faulty none'
	for fault in heap overflow; do
		run_case 1 "./faulty $fault 2>/dev/null || true"
		assert_contains "$output" 'a sanitizer reported'
		assert_contains "$output" faulty.c:9
	done
}
