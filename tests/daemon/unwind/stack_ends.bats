#!/usr/bin/env bats
# A stack is whole exactly when it reaches the beginning of its thread, fiber or goroutine.

load ../../support/helpers
load ../../support/stacks

setup() { enter_sandbox; }
teardown() { leave_sandbox; }

profile() {
	pcrecord -g -e CPU_CLOCK:250007:0:0:1 "$@" >/dev/null 2>record.log
	pcreport --format=folded >folded
}

need_x86_64() {
	[[ $(uname -m) == x86_64 ]] || skip "needs x86-64"
}

@test "a frame whose address is in the red zone is found, or else its stack is truncated" {
	need_x86_64
	build_workload librounds.so red_zone.c -DLIBRARY -shared -fPIC
	build_workload rounds red_zone.c -L. -lrounds -Wl,-rpath,"$PWD"
	profile ./rounds
	local name
	for name in called_directly in_library with_second_copy; do
		assert_stacks folded ";$name\$" "$FROM_MAIN;caller;$name\$"
	done
	assert_stacks folded ';without_evidence$' '^rounds;[[]truncated];without_evidence$'
}

@test "a frame whose address is in a scratch register is found if its helper left that alone" {
	need_x86_64
	build_workload scratch scratch_frame.c
	profile ./scratch
	assert_stacks folded ';keeps$' "$FROM_MAIN;calls_keeps;keeps\$"
	assert_stacks folded ';spoils$' '^scratch;[[]truncated];calls_spoils;spoils$'
}

@test "assembly with no table has its callers, at every instruction" {
	need_x86_64
	need_zydis
	build_workload frames no_tables.c
	env -i "$BUILD_DIR/tests/tools/unwind_steps" ./frames >steps
	assert_every_step_unwinds steps
	strip --strip-symbol={frameless,pushes,aligns_by_register,aligns_by_slot,calls_helper,switches} frames
	profile ./frames 0.3
	assert_stacks folded . "$FROM_MAIN;caller;" 0.9
}

@test "OpenSSL's SHA-2 has whole stacks" {
	need_program openssl
	head -c 60M /dev/zero >zeroes
	local digest
	for digest in sha256 sha512; do
		# This turns off the SHA instructions, whose code needs no frame.
		OPENSSL_ia32cap=':~0x20000000' profile openssl "$digest" zeroes
		assert_between "$(stacks_matching folded truncated)" 0 $(($(stacks_matching folded .) / 20))
	done
}

@test "a makecontext fiber is whole at its own entry, with or without frame pointers" {
	local flags
	for flags in -fomit-frame-pointer -fno-omit-frame-pointer; do
		build_workload fibers fibers.c $flags
		profile ./fibers context
		assert_stacks folded ';leaf' '^fibers;(__start_?context|libc[^;]*);body;leaf'
	done
	profile --unwind=fp ./fibers context
	assert_stacks folded ';leaf' '^fibers;(__start_?context|libc[^;]*);body;leaf'
}

@test "so are fibers whose first return address is planted or zero" {
	need_x86_64
	build_workload fibers fibers.c
	profile ./fibers planted
	assert_stacks folded ';leaf' '^fibers;make_fiber;body;leaf'
	profile ./fibers zero
	assert_stacks folded ';leaf' '^fibers;body;leaf'
}
