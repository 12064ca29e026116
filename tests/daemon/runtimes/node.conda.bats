#!/usr/bin/env bats
# Node under pcrecord, in its newest release.

load ../../support/node
load ../../support/conda

setup() {
	use_conda nodejs
	enter_node_sandbox
}

teardown() {
	[[ ! -s out ]] || rm -f "$(node_map)"
	leave_sandbox
}

@test "a script that npm starts has JavaScript names, and leaves no files" {
	check_node_through_npm
}

@test "the program meets no log, in its directory or in its output" {
	check_node_is_undisturbed
}

@test "a worker has JavaScript names" {
	check_node_worker
}

@test "WebAssembly has names" {
	check_node_wasm
}

@test "interpreted functions have frames" {
	check_node_interpreted --no-maglev
}
