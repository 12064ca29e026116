#!/usr/bin/env bats
# Node under pcrecord, in its newest release.

load ../../support/node
load ../../support/conda

setup() {
	use_conda nodejs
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
	check_node_interpreted --no-maglev
}
