#!/usr/bin/env bats
# Symbols and lines as lib/image reads them, against nm, objdump and llvm-symbolizer.

load ../../support/helpers
load ../../support/names

setup_file() {
	build_names "$BATS_FILE_TMPDIR/program"
	build_workload "$BATS_FILE_TMPDIR/oddities" names/oddities.c
}

setup() {
	enter_sandbox
	cp "$BATS_FILE_TMPDIR"/{program,oddities} .
}

@test "functions and stubs are where nm and objdump put them" {
	assert_symbols_match program
	assert_stubs_match program
	assert_equal "$(symbolize about program)" "$(build_id_of program) full"
}

@test "an alias without underscores names the place, and statics of one name stay apart" {
	run -0 symbolize symbols program
	assert_contains "$output" " aliased"
	refute_contains "$output" "__aliased"
	assert_equal "$(grep -c ' twin$' <<<"$output")" 2
}

@test "a symbol with no size ends at the next one or with its section, and splits no function" {
	run -0 symbolize symbols oddities
	assert_contains "$output" " 10 sized"
	assert_contains "$output" " 18 unsized"
	assert_contains "$output" " 8 last_unsized"
	refute_contains "$output" inner_label
	assert_contains "$output" " chosen@plt"
}

@test "a cold part has its own symbol, and its parent's name in DWARF" {
	local cold
	cold=$(address_of oddities with_cold_part.cold)
	[[ $cold ]] || skip "this compiler splits no functions"
	assert_contains "$(symbolize symbols oddities)" " with_cold_part.cold"
	assert_contains "$(symbolize lines oddities <<<"$cold")" "$cold with_cold_part $NAMES/oddities.c:"
}

@test "probes find functions by any alias, variables and USDT sites" {
	assert_equal "$(symbolize function program __aliased)" "$(address_of program aliased)"
	run -1 symbolize function program twin
	assert_contains "$output" "several functions named twin"
	run -1 symbolize function oddities chosen
	assert_contains "$output" IFUNC
	run -1 symbolize function program absent
	local counter
	counter=0x$(address_of program guarded_counter)
	assert_equal "$(symbolize variable program "$(printf %x $((counter + 15)))")" guarded_counter
	run symbolize variable program "$(printf %x $((counter + 16)))"
	refute_contains "$output" guarded_counter
	[[ $(readelf -n oddities) == *stapsdt* ]] || skip "needs sys/sdt.h"
	assert_equal "$(symbolize probes oddities)" \
		"oddities:entered $(readelf -n oddities | sed -n 's/.*Location: 0x0*\([0-9a-f]*\).*/\1/p') 0"
}

@test "a debug file is found by build ID" {
	need_program llvm-symbolizer
	split_debug program
	assert_contains "$(symbolize about program)" exports
	install_debug program.debug
	assert_symbols_match program "$BATS_FILE_TMPDIR/program"
	assert_stubs_match program
	assert_lines_match program "$BATS_FILE_TMPDIR/program"
}

@test "a few symbols left by stripping do not pass for all of them" {
	objcopy --only-keep-debug program program.debug
	strip --keep-symbol=main program
	assert_contains "$(symbolize about program)" exports
	assert_contains "$(symbolize symbols program)" " main"
	install_debug program.debug
	assert_symbols_match program "$BATS_FILE_TMPDIR/program"
}

@test "without a build ID, a debug link must have the right CRC, and contents tell files apart" {
	objcopy --remove-section=.note.gnu.build-id program
	split_debug program
	objcopy --add-gnu-debuglink=program.debug program
	mkdir .debug
	mv program.debug .debug
	run -0 symbolize about program
	[[ $output =~ ^content:[0-9a-f]{16}\ full$ ]]
	local identity=${output% *}
	echo >>.debug/program.debug
	run -0 symbolize about program
	assert_contains "$output" "$identity exports"
	assert_contains "$output" "from another build"
	printf x | dd of=program bs=1 seek=5000 conv=notrunc status=none
	refute_contains "$(symbolize about program 2>&1)" "$identity"
}

@test "a huge file with no build ID is not read whole" {
	objcopy --remove-section=.note.gnu.build-id program
	truncate -s 1T program || skip "needs sparse files"
	assert_contains "$(symbolize about program)" content:
}

@test "MiniDebugInfo gives the names that stripping took" {
	need_program xz
	split_debug program
	strip --strip-debug program.debug
	xz program.debug
	objcopy --add-section .gnu_debugdata=program.debug.xz program
	assert_symbols_match program "$BATS_FILE_TMPDIR/program"
}

@test "a vdso export that is only a jump lends its name to its target, unless that is shared" {
	[[ $(uname -m) == x86_64 ]] || skip "only x86-64 has such a vdso"
	gcc -shared -nostdlib -o vdso.so "$NAMES/vdso.S"
	strip -o vdso-stripped.so vdso.so
	run -0 symbolize symbols vdso-stripped.so
	assert_contains "$output" "$(address_of vdso.so own_body) 21 own"
	refute_contains "$output" "$(address_of vdso.so shared_body) "
}

@test "sections compressed with zlib or zstd give the same lines" {
	need_program llvm-symbolizer
	for method in zlib zlib-gnu zstd; do
		objcopy --compress-debug-sections=$method program packed
		assert_lines_match packed program
	done
}

@test "a debug file that is truncated, scrambled or a FIFO is named" {
	split_debug program
	install_debug program.debug
	instructions_of program >addresses
	head -c 300 /dev/zero | tr '\0' '\377' >noise
	objcopy --update-section .debug_info=noise "$INSTALLED"
	assert_contains "$(symbolize lines program <addresses 2>&1)" "$INSTALLED is damaged"
	assert_contains "$(symbolize about program)" full
	truncate -s 2000 "$INSTALLED"
	assert_contains "$(symbolize about program 2>&1)" "truncated or damaged"
	rm "$INSTALLED"
	mkfifo "$INSTALLED"
	assert_contains "$(symbolize about program 2>&1)" "not a regular file"
}
