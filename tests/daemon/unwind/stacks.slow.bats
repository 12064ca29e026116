#!/usr/bin/env bats
# Stacks of every awkward shape, and of real programs.

load ../../support/helpers
load ../../support/stacks

CUT='^stacks;\\[truncated\\];'

setup_file() {
	build_workload "$BATS_FILE_TMPDIR/stacks" stacks.c -fomit-frame-pointer
}

setup() {
	enter_sandbox
	cp "$BATS_FILE_TMPDIR/stacks" .
}

teardown() {
	leave_sandbox
}

# profile_by_default ARGUMENTS...: leaves the stacks in `folded` and the command's output in `share`.
profile_by_default() {
	pcrecord -g "$@" >share 2>log || complain "$(<log)"
	pcreport --format=folded >folded 2>log || complain "$(<log)"
}

# A hardware counter's interrupt comes late, and inside other interrupts, which blurs exact stacks.
profile() {
	profile_by_default -e "${EVENT:-CPU_CLOCK}" "$@"
}

# shape NAME [OPTIONS...]
shape() {
	profile "${@:2}" ./stacks "$1" 0.1
}

check_steps() {
	env -i "$BUILD_DIR/tests/tools/unwind_steps" ./frames >steps
	assert_every_step_unwinds steps "$@"
}

need_x86_64() {
	[[ $(uname -m) == x86_64 ]] || skip "needs x86-64"
}

# Python frames that could not be read are a gap of their own, and no fault of the unwinder.
assert_nearly_all_whole() {
	pcreport --frames=native --format=folded >folded
	assert_stacks folded . '^[^;]+;[^[]|^[^;]+;\\[[^t]' 0.99
	# Recent kernels also count as lost the ticks that a timer misses while a hypervisor has the CPU.
	assert_between "$(pcreport --format=json | jq '.events[0] | .lost / .samples')" 0 0.01
}

@test "every instruction unwinds rightly: the loader, lazy binding, signals, vfork, realignment" {
	build_workload frames frames.c -fomit-frame-pointer -Wl,-z,lazy
	check_steps
}

@test "every instruction unwinds rightly with clang and lld, whose PLT has no table" {
	need_program clang
	need_program ld.lld
	WORKLOAD_CC=clang build_workload frames frames.c -fuse-ld=lld -Wl,-z,lazy
	check_steps
}

@test "every instruction of a 32-bit program unwinds rightly" {
	need_x86_64
	build_workload frames frames.c -m32 -static || skip "needs gcc-multilib"
	# glibc's i386 string functions have faulty tables, and its start-up code none. Nor do
	# the C functions in some kernels' 32-bit vDSO.
	check_steps '^cut |^wrong (_init|_fini|_start|__vdso_[a-z_0-9]*|.vdso.) '
	assert_equal "$(grep -cE '^cut (main|realigned|large|.*handler|__kernel_.*|__restore.*) ' steps)" 0
	build_workload stacks stacks.c -m32 -fomit-frame-pointer
	profile ./stacks split 0.3
	assert_split folded "$(<share)"
}

@test "tables are found in .debug_frame, in a compressed debug file" {
	build_workload stacks stacks.c -fomit-frame-pointer -fno-asynchronous-unwind-tables -fno-unwind-tables
	objcopy --only-keep-debug --compress-debug-sections=zlib stacks stacks.debug
	objcopy --strip-debug --add-gnu-debuglink=stacks.debug stacks
	profile ./stacks split 0.3
	assert_split folded "$(<share)"
	# Only a table can lead out of a function that never returns.
	shape noreturn
	assert_stacks folded ';leaf' "$FROM_MAIN;"

	rm stacks.debug
	shape noreturn
	assert_stacks folded ';leaf' "$CUT"
}

@test "tables are found without .eh_frame_hdr, and without section headers" {
	build_workload stacks stacks.c -fomit-frame-pointer -Wl,--no-eh-frame-hdr
	shape noreturn
	assert_stacks folded ';leaf' "$FROM_MAIN;"

	need_program llvm-objcopy
	llvm-objcopy --strip-sections "$BATS_FILE_TMPDIR/stacks" stacks
	shape deep
	assert_stacks folded ';stacks[+]0x[0-9a-f]+$' '^stacks;stacks[+]0x'
}

@test "500 levels of recursion are whole, and 1,500 are marked as cut" {
	shape deep
	assert_stacks folded ';leaf' "$FROM_MAIN;deep;(recurse;)+leaf"
	assert_equal "$(grep -m1 ';deep;.*;leaf' folded | grep -o ';recurse' | wc -l)" 500
	shape bottomless
	assert_stacks folded ';leaf' "$CUT(recurse;)+leaf"
}

@test "a frame larger than the copy cuts the stack, and the default copy takes in 40 KB" {
	shape large --stack-size=32k
	assert_stacks folded ';leaf' "${CUT}large;leaf"
	need_root
	shape large
	assert_stacks folded ';leaf' "$FROM_MAIN;large;leaf"
}

@test "frame pointers carry a stack past a frame larger than any copy" {
	shape huge
	assert_stacks folded ';leaf' "${CUT}huge;leaf"
	build_workload stacks stacks.c -fno-omit-frame-pointer
	shape huge
	assert_stacks folded ';leaf' ';main;huge;leaf'
}

@test "a signal handler's stack leads to the interrupted code" {
	shape signal
	assert_stacks folded ';leaf' "$FROM_MAIN;signalled;([^;]+;)+handler;leaf"
	# The copy is of the alternate stack, so only the interrupted function itself is known.
	shape altstack
	assert_stacks folded ';leaf' "$CUT([^;]+;)*[^;]*kill;[^;]+;handler;leaf"
}

@test "a call that ends its function is not blamed on the next one" {
	shape noreturn
	assert_stacks folded ';leaf' "$FROM_MAIN;ends_in_a_call;never_returns;leaf"
}

@test "threads, vfork and the vdso have whole stacks" {
	shape thread
	assert_stacks folded ';leaf' '^stacks;[^;]*(clone|thread_start|libc)[^;]*;([^;]+;)+thread_main;leaf'
	EVENT=CPU_CLOCK:50000 shape vfork
	assert_stacks folded 'vfork' "$FROM_MAIN;forking;" 0.9
	shape vdso
	assert_stacks folded 'clock_gettime' "$FROM_MAIN;clocking;"
}

@test "the kernel's stack is joined to the user's" {
	need_root
	shape kernel
	assert_stacks folded 'do_syscall_64|el0_svc' "$FROM_MAIN;calling_kernel;" 0.8
}

@test "both callers of memcpy are kept, though it has no frame" {
	build_workload stacks stacks.c -fno-omit-frame-pointer
	profile ./stacks copy 0.4
	local much little
	much=$(stacks_matching folded ';copy_much;')
	little=$(stacks_matching folded ';copy_little;')
	assert_share "$much" $((much + little)) "$(<share)"
}

@test "--unwind=fp follows frame pointers alone" {
	shape noreturn --unwind=fp
	assert_stacks folded ';leaf' "$CUT"
	build_workload stacks stacks.c -O0
	shape noreturn --unwind=fp
	assert_stacks folded ';leaf' ';main;ends_in_a_call;never_returns;leaf'
}

@test "no byte of a stack reaches the disk" {
	pcrecord -g ./stacks secret 0.2
	(($(samples_in symbol leaf) > 50))
	run -1 grep -rl 'hunter1234' "$BATS_TEST_TMPDIR"
	assert_between "$(du -sk pcprof_data | cut -f1)" 1 400
}

@test "goroutines have whole stacks, with and without tables" {
	need_program go
	local flags
	for flags in '' -w; do
		GOCACHE=$BATS_TEST_TMPDIR/cache go build -ldflags="$flags" -o gophers "$WORKLOADS/goroutines.go"
		profile ./gophers
		assert_stacks folded ';main.leaf' '^gophers;runtime.goexit[^;]*;([^;]+;)*main.worker;(main.middle;)?main.leaf'
		[[ $flags ]] || assert_stacks folded ';main.leaf' ';main.middle;main.leaf'
	done
}

@test "stacks pass through JIT code" {
	need_program node
	profile node -e 'for (let end = process.cpuUsage().user + 4e5; process.cpuUsage().user < end;)
		for (let i = 0, x = 1; i < 1e6; i++) x = Math.sqrt(x + i)'
	assert_stacks folded 'v8::Function::Call.*(anon|JS:)' '^node;_start;'
}

@test "a buffer's untouched pages do not cut the stacks beneath it, without privilege either" {
	build_workload holes holes.c -fno-stack-clash-protection
	profile ./holes spin
	assert_stacks folded ';leaf' '^holes;[^[]*;outer;inner;leaf' 0.5

	need_root
	need_unprivileged_events
	rm -r pcprof_data
	open_to_nobody
	as_nobody pcrecord -g -e CPU_CLOCK ./holes spin
	pcreport --format=folded >folded
	assert_stacks folded ';leaf' '^holes;[^[]*;outer;inner;leaf' 0.5
}

@test "99% of a g++ compile's stacks are whole" {
	allow_for_a_pause
	need_program g++
	profile_by_default g++ -O2 -DTYPES=3 -c "$WORKLOADS/big.cc" -o big.o
	assert_nearly_all_whole
}

@test "99% of CPython's stacks are whole, without privilege too" {
	allow_for_a_pause
	need_program /usr/bin/python3
	local script='import json, re, time
while time.process_time() < 1:
    sorted(re.findall(r"\w+", json.dumps([{str(i): [i] * 5} for i in range(2000)])), key=lambda s: s[::-1])'
	profile_by_default /usr/bin/python3 -c "$script"
	assert_nearly_all_whole

	need_root
	rm -r pcprof_data
	open_to_nobody
	as_nobody pcrecord -g /usr/bin/python3 -c "$script"
	assert_nearly_all_whole
}
