#!/usr/bin/env bats
# What each linker and compiler makes, against nm, objdump and llvm-symbolizer.

load ../../support/helpers
load ../../support/names
load ../../support/go_names

setup() {
	enter_sandbox
	need_program llvm-symbolizer
}

need_x86() {
	[[ $(uname -m) == x86_64 ]] || skip "needs x86-64"
}

@test "bfd, gold, lld and mold, PIE and not" {
	need_program ld.lld
	need_program mold
	for linker in bfd gold lld mold; do
		for pie in -pie -no-pie; do
			build_names program -fuse-ld=$linker $pie
			assert_symbols_match program
			assert_stubs_match program
		done
		assert_lines_match program
	done
}

@test "static programs, whose stubs have only IRELATIVE relocations" {
	for mode in -static -static-pie; do
		build_workload program names/stubs.c $mode
		assert_symbols_match program
		assert_contains "$(symbolize symbols program)" " strlen@plt"
	done
}

@test "stubs with branch tracking, and bound at load time" {
	need_x86
	build_names program -fcf-protection -Wl,-z,ibtplt
	assert_contains "$(readelf -S program)" .plt.sec
	assert_stubs_match program
	build_names program -Wl,-z,now
	assert_stubs_match program
}

@test "32-bit programs" {
	need_x86
	build_names program -m32 || skip "needs libc6-dev-i386"
	assert_lines_match program
	for flags in -pie "-fno-pie -no-pie" -fuse-ld=lld -fuse-ld=mold "-fcf-protection -Wl,-z,ibtplt"; do
		# shellcheck disable=SC2086
		build_names program -m32 $flags
		assert_symbols_match program
		assert_stubs_match program
	done
	build_workload program names/oddities.c -m32
	assert_contains "$(symbolize symbols program)" " chosen@plt"
}

@test "arm64 programs" {
	need_program aarch64-linux-gnu-gcc
	for flags in -pie "-no-pie -mbranch-protection=standard -Wl,-z,force-bti,-z,pac-plt"; do
		# shellcheck disable=SC2086
		WORKLOAD_CC=aarch64-linux-gnu-gcc build_names program $flags
		assert_symbols_match program
		assert_stubs_match program aarch64-linux-gnu-objdump
	done
}

@test "folded functions have all their names, whatever the order of linking" {
	need_program ld.lld
	printf 'int %s(int x) { return x * 7; }\n' zebra >one.c
	printf 'int %s(int x) { return x * 7; }\n' apple >two.c
	for order in "one.c two.c" "two.c one.c"; do
		# shellcheck disable=SC2086
		gcc -O2 -shared -fvisibility=hidden -ffunction-sections -fuse-ld=lld -Wl,--icf=all -o folded $order
		assert_equal "$(symbolize symbols folded | grep -o 'apple.*')" "apple | zebra"
	done
}

@test "DWARF 4 and 5 from gcc and clang, whole and split" {
	need_program clang
	for compiler in gcc clang; do
		for version in 4 5; do
			for split in -g -gsplit-dwarf; do
				echo "$compiler $version $split"
				WORKLOAD_CC=$compiler build_names whole -gdwarf-$version
				WORKLOAD_CC=$compiler build_names program -gdwarf-$version $split
				assert_lines_match program whole
			done
		done
	done
}

@test "gcc and clang objects in one program, and link-time optimisation" {
	need_program clang
	WORKLOAD_CC=clang build_workload other.o names/other.c -c
	build_workload program names/main.c other.o
	assert_lines_match program
	build_names program -flto
	assert_lines_match program
}

@test "a long function that the linker discarded lends no lines to real code" {
	{
		echo 'volatile int v; void unused(void) {'
		seq 2000 | sed 's/.*/v = &;/'
		echo '} int main(void) { v = 1; v = 2; v = 3; return v; }'
	} >long.c
	gcc -O1 -g -ffunction-sections -Wl,--gc-sections -o program long.c
	instructions_of program >addresses
	assert_equal "$(symbolize lines program <addresses | cut -d' ' -f2- | sort -u)" "main $PWD/long.c:2002"
}

@test "aliases are not taken for folded code" {
	need_program ld.lld
	build_names program -fuse-ld=lld
	refute_contains "$(symbolize symbols program)" " | "
	echo 'struct A { A(); ~A(); }; A::A() {} A::~A() {} int main() { A a; }' >a.cc
	g++ -fuse-ld=lld -o program a.cc
	refute_contains "$(symbolize symbols program)" " | "
}

@test "dwz" {
	need_program dwz
	build_names reference
	cp reference program
	cp reference sibling
	dwz -m common.debug program sibling
	assert_lines_match program reference
	mv common.debug elsewhere
	assert_contains "$(symbolize lines program <addresses 2>&1)" "dwz file common.debug is missing"
	install_debug elsewhere
	assert_lines_match program reference
}

@test "C++ lines, and every name of libstdc++ as c++filt gives it" {
	WORKLOAD_CC=g++ build_workload program names/language.cc
	assert_lines_match program
	nm -D --defined-only "$(g++ -print-file-name=libstdc++.so)" | cut -d' ' -f3 >mangled
	diff <(symbolize demangle <mangled) <(c++filt --no-verbose <mangled)
}

@test "Rust lines" {
	need_program rustc
	rustc -g -O -o program "$NAMES/language.rs"
	instructions_of program 5 >addresses
	line_differences program >differences
	assert_contains "$(<theirs)" language.rs
	assert_equal "$(head differences)" ""
}

@test "Go's functions and lines survive stripping" {
	need_program go
	need_program ld.lld
	assert_every_go_layout_read
}

# Go's sources keep such a table, and their own test expects this function and line of it.
@test "the table of Go 1.15" {
	need_program go
	zcat "$(go env GOROOT)/src/debug/gosym/testdata/pcln115.gz" >table || skip "needs Go's sources"
	printf '.globl _start\n_start: .space 0x60000\n' >empty.s
	gcc -nostdlib -static -s -Wl,-Ttext=0x1001000 -o program empty.s
	objcopy --add-section .gopclntab=table program
	assert_equal "$(symbolize lines program <<<105c280)" "105c280 main.main /tmp/hello.go:3"
	assert_contains "$(symbolize symbols program)" " runtime.mallocgc"
}

@test "a relocatable module's functions and lines follow the order of its sections" {
	build_workload module.ko names/main.c -c -ffunction-sections
	symbolize symbols module.ko | awk '$3 == "with_inlines" { print $1 }' >addresses
	[[ $(<addresses) != 0 ]]
	assert_contains "$(symbolize lines module.ko <addresses | tail -n 1)" "with_inlines $NAMES/main.c:"
}

@test "a module's lines are the same when its DWARF is compressed" {
	build_workload module.ko names/main.c -c -ffunction-sections
	symbolize symbols module.ko | awk '{ print $1 }' >addresses
	symbolize lines module.ko <addresses >expected
	assert_contains "$(<expected)" "with_inlines $NAMES/main.c:"
	for method in zlib zstd; do
		objcopy --compress-debug-sections=$method module.ko packed.ko
		symbolize lines packed.ko <addresses | diff expected -
	done
}
