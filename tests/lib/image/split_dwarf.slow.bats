#!/usr/bin/env bats
# Split DWARF must give the frames that llvm-symbolizer finds in the same program built whole.

load ../../support/helpers
load ../../support/names

setup() {
	enter_sandbox
	need_program llvm-symbolizer
	need_program llvm-dwp
	need_program clang
}

# build_both COMPILER VERSION [FLAGS...]: `whole`, and `program` from main.o and other.o.
build_both() {
	rm -f ./*.dwo ./*.dwp
	echo "$*"
	WORKLOAD_CC=$1 build_names whole "-gdwarf-$2" "${@:3}" -gno-split-dwarf
	for unit in main other; do
		WORKLOAD_CC=$1 build_workload $unit.o names/$unit.c -c "-gdwarf-$2" -gsplit-dwarf "${@:3}"
	done
	"$1" -pthread -o program main.o other.o
}

@test "packages of version 2 and 5, from llvm-dwp" {
	# llvm-dwp 14 never ends on gcc's DWARF 5.
	for kind in gcc:4 clang:4 clang:5; do
		for flags in -g -ffunction-sections; do
			build_both "${kind%:*}" "${kind#*:}" $flags
			llvm-dwp main.dwo other.dwo -o program.dwp
			rm ./*.dwo
			assert_lines_match program whole
		done
	done
}

@test "a package from GNU dwp, compressed, beside a stripped program with a debug file" {
	need_program dwp
	build_both gcc 4
	dwp -e program -o package
	objcopy --compress-debug-sections=zlib package program.dwp
	rm ./*.dwo
	split_debug program
	install_debug program.debug
	assert_lines_match program whole
}

@test "units that are compressed, have type units, or stay in their object files" {
	build_both gcc 5 -gz
	assert_lines_match program whole
	build_both gcc 5 -fdebug-types-section
	assert_lines_match program whole
	build_both gcc 5 -gdwarf64
	assert_lines_match program whole
	build_both clang 5 -gsplit-dwarf=single
	[[ ! -e main.dwo ]]
	assert_lines_match program whole
}

@test "a skeleton that repeats the inlined calls serves when its unit is gone" {
	build_both clang 5 -fsplit-dwarf-inlining
	rm ./*.dwo
	instructions_of program >addresses
	assert_contains "$(symbolize lines program <addresses 2>/dev/null)" inner_helper
}

@test "units that were written by absolute path are found beside the program after a move" {
	mkdir built
	build_names whole
	build_names "$PWD/built/program" -gsplit-dwarf
	mv built moved
	assert_lines_match moved/program whole
}

@test "a unit or a package from another build is not used, and the lines remain" {
	build_both gcc 4 -O1
	llvm-dwp main.dwo other.dwo -o old.package
	mv main.dwo old.unit
	build_both gcc 4
	mv old.package program.dwp
	mv old.unit main.dwo
	rm other.dwo
	mkfifo other.dwo
	instructions_of program >addresses
	run -0 symbolize lines program <addresses
	assert_contains "$output" spin.h:
	assert_contains "$output" "main.dwo is missing, unreadable or from another build"
	refute_contains "$output" inner_helper
}
