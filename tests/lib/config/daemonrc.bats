#!/usr/bin/env bats
# The stored setup, and what follows from the table of settings.

load ../../support/helpers

setup() { enter_sandbox; }

teardown() { leave_sandbox; }

@test "a setup that the first release stored reads the same, also once it is written again" {
	mkdir "$PCPROF_DIR"
	cp "$BATS_TEST_DIRNAME/released-daemonrc" "$PCPROF_DIR/daemonrc"
	expected=$(<"$BATS_TEST_DIRNAME/released-status")
	assert_equal "$(pcontrol --status 2>&1)" "$expected"
	pcontrol --callgraph=8
	assert_equal "$(pcontrol --status 2>&1)" "$expected"
}

@test "completion offers the choices in a setting's row" {
	# shellcheck source=completion/pcprof
	source "$SOURCE_DIR/completion/pcprof"
	assert_equal "$(_pcprof_values pcrecord --unwind= | xargs)" 'auto fp'
	assert_equal "$(_pcprof_values pcontrol --separate= | xargs)" 'none library kernel thread cpu all'
}
