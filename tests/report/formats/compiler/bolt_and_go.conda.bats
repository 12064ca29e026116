#!/usr/bin/env bats
# --format=bolt in llvm-bolt, and --format=pprof in a current Go.
# shellcheck disable=SC2154 # bats sets stderr

load ../../../support/helpers
load ../../../support/conda
load ../../../support/training

setup() {
	enter_sandbox
}

teardown() {
	leave_sandbox
}

use_go() {
	use_conda go-nocgo=1.26
	unset GOROOT
	export GOCACHE=$TOOL_CACHE/go-build GOTOOLCHAIN=local GOPROXY=off GOFLAGS=-trimpath
	cp "$WORKLOADS/training.go" .
}

line_of() {
	grep -n "$1" training.go | cut -d: -f1
}

@test "llvm-bolt moves the hot functions together, and not a cold one of the same name" {
	PATH=$PATH:/usr/lib/llvm-16/bin
	need_program llvm-bolt
	echo 'static __attribute__((used)) int hot(int x) { return x + 1; }' >namesake.c
	clang -O2 -D_GNU_SOURCE -I"$SOURCE_DIR" -Wl,--emit-relocs -o program namesake.c "$WORKLOADS/training.c"
	train ./program
	run -0 --separate-stderr pcreport --format=bolt -o program.fdata ./program
	refute_contains "$stderr" emit-relocs
	run -0 llvm-bolt program -o bolted -data=program.fdata -reorder-blocks=ext-tsp \
		-reorder-functions=exec-count -print-cfg -print-only='hot/2.*'
	refute_contains "$output" 'invalid (possibly stale)'
	[[ $output =~ Exec\ Count\ *:\ [1-9] ]]
	# BOLT puts what has samples in a new .text.
	run -0 objdump -t -j .text bolted
	assert_equal "$(grep -cE ' (hot|warm)$' <<<"$output")" 2
	refute_contains "$output" never
	./bolted 0.01
}

@test "without relocations, BOLT's user is told the linker flag" {
	compile program
	train ./program
	run -0 --separate-stderr pcreport --format=bolt ./program
	assert_contains "$stderr" -Wl,--emit-relocs
}

@test "go build -pgo inlines the hot call alone, and pprof still shows the event" {
	use_go
	go build -o program training.go
	pcrecord -g -e CPU_CLOCK:100000 ./program
	pcreport --format=pprof -o cpu.pprof ./program
	run -0 go build -gcflags=-m -o plain training.go
	refute_contains "$output" 'inlining call to large'
	# -pgo would rebuild the whole standard library with the profile; this gives it to one package.
	run -0 go build -gcflags="-m -pgoprofile=$PWD/cpu.pprof" -o trained training.go
	assert_equal "$(grep 'inlining call to large' <<<"$output" | cut -d: -f2 | grep -vx "$(line_of 'x = step')" | sort -u)" \
		"$(line_of HOT)"
	go build -pgo=cpu.pprof -o preprocessed errors
	run -0 go tool pprof -top cpu.pprof
	assert_contains "$output" 'Type: CPU_CLOCK'
	assert_contains "$output" main.large
	run -1 pcreport --format=llvm ./program
	assert_contains "$output" 'use --format=pprof'
}

@test "a profile with no stacks, which Go would ignore, is one that it refuses" {
	use_go
	go build -o program training.go
	pcrecord -e CPU_CLOCK:100000 ./program
	run -0 pcreport --format=pprof -o cpu.pprof ./program
	assert_contains "$output" 'record with pcrecord -g'
	run -1 go build -pgo=cpu.pprof -o trained training.go
	assert_contains "$output" 'does not contain a sample index'
}
