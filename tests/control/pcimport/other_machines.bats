#!/usr/bin/env bats
# Recordings that take another CPU, kernel or perf to make. recordings.py writes them.
load ../../support/helpers

setup() { enter_sandbox; }
teardown() { leave_sandbox; }

import_made_up() {
	python3 "$BATS_TEST_DIRNAME/recordings.py" "$1" | pcimport -
}

report() {
	pcreport --format=json "${@:2}" | jq -c "$1"
}

@test "shares follow the periods when those vary, whatever the event's own period" {
	import_made_up varying_periods
	run -0 pcreport
	[[ $output =~ \ 10\ +90\.0000\ [^\ ]*big.*\ 100\ +10\.0000\ [^\ ]*small ]]
	refute_contains "$output" 1000
}

@test "a tracepoint gets its name from the tracing data" {
	import_made_up tracepoint
	assert_equal "$(report '[.events[].name]')" '["demo:tick"]'
}

@test "a user-only event keeps its kernel addresses out of kernel rows" {
	import_made_up skid
	assert_equal "$(report '.events[0].samples' mode:user)" 100
	refute_contains "$(pcreport -l)" vmlinux
}

@test "a deferred user stack is joined, and one that never comes is truncated" {
	import_made_up deferred
	assert_equal "$(pcreport --format=folded | sed 's/ (no symbols)//g' | LC_ALL=C sort)" \
		$'app;[truncated];[unknown] 1\napp;[truncated];app;app;[unknown] 3'
}

@test "a report leads with the event that has the samples" {
	import_made_up hybrid
	assert_equal "$(report '[.events[0].name, .rows[0].samples]')" '["cpu_core/cycles/",[50,2]]'
	import_made_up empty_first_event
	assert_equal "$(report '[.events[0].name, .rows[0].samples[0]]')" '["cycles",50]'
}
