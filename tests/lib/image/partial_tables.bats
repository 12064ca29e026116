#!/usr/bin/env bats
# Functions in files that have lost, or never had, some of their tables.

load ../../support/helpers
load ../../support/names

setup() {
	enter_sandbox
}

build_by_hand() {
	[[ $(uname -m) == x86_64 ]] || skip "the workload is x86-64 assembly"
	gcc -shared -nostdlib -o whole.so "$NAMES/by_hand.S"
}

# sizes_in FILE: "SIZE NAME" for each function, on one line.
sizes_in() {
	symbolize functions "$1" | cut -d' ' -f2- | paste -sd,
}

@test "a stripped program's functions have the bounds that its symbols had" {
	for flags in -pie -static; do
		build_workload whole names/split.c "$flags"
		strip -o program whole
		run -0 symbolize functions program
		for name in heavy light main; do
			assert_contains "$output" \
				"$(symbolize symbols whole | awk -v name=$name '$3 == name { print $1, $2 }') ??"
		done
	done
}

@test "local labels belong to their function, and other labels are functions" {
	build_by_hand
	assert_equal "$(sizes_in whole.so)" \
		"7 typed,2 untyped,1 helper,3 with_entry,2 hidden,7 without_entry,1 unknowable"
}

@test "an export with no size reaches as far as its unwind entry or its instructions" {
	build_by_hand
	strip -o stripped.so whole.so
	assert_equal "$(sizes_in stripped.so)" "7 typed,2 untyped,3 with_entry,2 ??,7 without_entry"
}

@test "a symbol with no size does not swallow a function whose local symbol was stripped" {
	build_by_hand
	objcopy --strip-symbol=hidden whole.so partly.so
	assert_contains "$(sizes_in partly.so)" "3 with_entry,2 ??,"
}

@test "without section headers, exports, stubs and bounds are as with them" {
	need_program llvm-objcopy
	for style in gnu sysv; do
		build_names program -rdynamic -s -Wl,--hash-style=$style
		symbolize functions program | grep -v '__cxa_finalize@plt\| _init$\| _fini$' >expected
		assert_contains "$(<expected)" " main"
		assert_contains "$(<expected)" "@plt"
		llvm-objcopy --strip-sections program bare
		assert_equal "$(symbolize functions bare | grep -vxFf - expected)" ""
	done
	cp program spoiled
	printf '\377\377\377\177' | dd of=spoiled bs=1 seek=40 conv=notrunc status=none
	run -0 symbolize functions spoiled
	assert_contains "$output" " main"
	assert_contains "$output" "section headers are lost"
}

@test "a debug file alone says where its binary had its code" {
	need_program ld.lld
	need_program mold
	for flags in -pie -no-pie -static -Wl,-z,noseparate-code -fuse-ld={gold,lld,mold}; do
		build_workload program names/split.c "$flags"
		objcopy --only-keep-debug program program.debug
		assert_equal "$flags $(symbolize segments program.debug)" "$flags $(symbolize segments program)"
	done
}

@test "a compressed module reads as the module does, and a damaged one is refused" {
	build_workload module.ko names/main.c -c
	symbolize symbols module.ko | cut -d' ' -f1 >addresses
	symbolize lines module.ko <addresses >expected
	assert_contains "$(<expected)" "with_inlines $NAMES/main.c:"
	for method in xz gzip zstd; do
		need_program $method
		$method <module.ko >packed.ko
		symbolize lines packed.ko <addresses | diff expected -
		truncate -s -20 packed.ko
		run -1 symbolize symbols packed.ko
		assert_contains "$output" "packed.ko is damaged"
	done
}
