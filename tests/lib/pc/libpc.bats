#!/usr/bin/env bats
# libpc by itself, with no collector.
load ../../support/helpers
load ../../support/paths

setup_file() {
	cd "$BATS_FILE_TMPDIR" || return
	build_with_libpc counted counted.c "$LIBPC_DIR/libpc.a"
}

setup() {
	enter_sandbox
	PATH=$BATS_FILE_TMPDIR:$PATH
}

@test "eight threads lose no update, with rseq or without, on either clock" {
	for setting in A=1 GLIBC_TUNABLES=glibc.pthread.rseq=0 PCPROF_PC_CLOCK=monotonic; do
		run -0 env "$setting" counted threads=50000 dump
		assert_equal "$(passes_in work <<<"$output")" 400000
		assert_contains "$output" "mb(100b/100b/100b)"
	done
}

@test "a dump has the count, time and bytes, and a reset starts them afresh" {
	run -0 counted pin=0 size=4096 size=16384 dump reset dump size=7 dump
	assert_equal "${#lines[@]}" 2
	[[ ${lines[0]} =~ ^work\ +2\ [0-9.]+[num]s\(.*s/.*s/.*s\)\ 20\.5kb\(4\.1kb/10\.2kb/16\.4kb\)$ ]]
	[[ ${lines[1]} =~ ^work\ +1\ .*\ 7b\(7b/7b/7b\)$ ]]
}

@test "an error in place of the bytes is a pass with none" {
	run -0 counted pin=0 size=10 size=-1 size=30 size=-1 size=-1 size=-1 dump
	[[ $output =~ ^work\ +6\ .*\ 40b\(10b/20b/30b\)$ ]]
}

@test "counters may be defined in C++ namespaces" {
	cat >spaces.cc <<'END'
#include <pcprof/pc.h>
namespace app {
PC_DEFINE(PC_A, "a");
PC_DEFINE(PC_B, "b");
namespace {
PC_DEFINE(PC_C, "c");
PC_DEFINE(PC_D, "d");
}
void run() { INIT_PC(t); pc_stop(&t, PC_B); pc_stop(&t, PC_D); }
}
END
	for flag in -UPC_DISABLE -DPC_DISABLE; do
		g++ -fsyntax-only -Wall -Wextra -pedantic -Werror "$LIBPC_HEADERS" "$flag" spaces.cc
	done
}

@test "a millisecond reads as a millisecond, on either clock" {
	# The cycle counter's rate is measured, so the shortest may come out just under.
	local shortest='\((1ms|99[0-9](\.[0-9])?us)/'
	for setting in A=1 PCPROF_PC_CLOCK=monotonic; do
		run -0 env "$setting" counted pin=0 wait=50 dump
		[[ $output =~ $shortest ]] || complain "$output"
	done
}

@test "a measurement that ends on another CPU is discarded" {
	need_two_cpus
	assert_equal "$(counted migrate migrate dump | xargs)" "move 0 2 discarded"
	assert_equal "$(GLIBC_TUNABLES=glibc.pthread.rseq=0 counted migrate dump | xargs)" "move 0 1 discarded"
}

@test "the child of a fork counts for itself, also with no shared memory" {
	for setting in A=1 PCPROF_PC_PRIVATE=1; do
		run -0 env "$setting" counted work=5 reset work=3 fork work=20 dump exit work=1 dump
		assert_equal "$(passes_in work <<<"$output")" "20 4"
	done
	assert_equal "$( (ulimit -f 1 && counted work=3 dump) | passes_in work)" 3
}

@test "in C++, a plug-in's counters join the program's by name, and outlast it" {
	WORKLOAD_CC=g++ build_with_libpc shared counted.c -L"$LIBPC_DIR" -lpc
	build_with_libpc plugin.so plugin.c -shared -fPIC -std=c99 -pedantic -L"$LIBPC_DIR" -lpc
	LD_LIBRARY_PATH=$LIBPC_DIR run -0 ./shared work=2 plugin=./plugin.so plugin=./plugin.so dump
	assert_equal "$(passes_in work <<<"$output") $(passes_in plugin <<<"$output")" "4 2"
}

@test "PC_DISABLE leaves nothing, and no warning" {
	build_workload disabled paths/counted.c "$LIBPC_HEADERS" -DPC_DISABLE -Wall -Wextra -Werror
	assert_equal "$(./disabled work=3 dump)" ""
	refute_contains "$(nm disabled)" pc_
}

@test "the library exports its six functions, versioned, and nothing without its prefix" {
	assert_equal "$(nm -D --defined-only "$LIBPC_DIR/libpc.so.1" | awk '$2 != "A" { print $3 }' | xargs)" \
		"$(printf 'pc_%s@@LIBPC_1\n' bytes dump register reset start stop | xargs)"
	assert_contains "$(readelf -d "$LIBPC_DIR/libpc.so.1")" "soname: [libpc.so.1]"
	run -1 grep -vE '^(pc_|libpc_|__odr_asan)' \
		<(nm -g --defined-only "$LIBPC_DIR/libpc.a" | awk 'NF == 3 { print $3 }')
	run -1 grep -vE 'lib(c|asan|ubsan)\.so|ld-linux' <(readelf -d "$LIBPC_DIR/libpc.so.1" | grep NEEDED)
}
