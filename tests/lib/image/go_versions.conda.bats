#!/usr/bin/env bats
# Go's own table, in a layout that is newer than that of Debian's Go.

load ../../support/helpers
load ../../support/names
load ../../support/go_names
load ../../support/conda

setup() {
	enter_sandbox
	need_program llvm-objcopy
	need_program ld.lld
}

@test "Go 1.26" {
	use_conda go-nocgo=1.26
	assert_every_go_layout_read
}
