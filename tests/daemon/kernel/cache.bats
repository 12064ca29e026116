#!/usr/bin/env bats
# The kernel's symbols are cached, with no address that says where it is.

load ../../support/helpers

setup() {
	enter_sandbox
	need_root
	export PCPROF_CACHE=$PWD/cache
	text=$(awk '$3 == "_stext" { print $1; exit }' /proc/kallsyms)
	[[ $text == *[1-9a-f]* ]] || skip "the kernel hides its addresses"
}

teardown() {
	leave_sandbox
}

# Reports would add entries of their own, for whichever libraries happened to be sampled.
record_kernel_work() {
	pcrecord -g -o "$1" dd if=/dev/zero of=/dev/null bs=1M count=3000
	assert_contains "$(PCPROF_CACHE='' pcreport --format=folded "$1")" ';vfs_read;'
	assert_equal "$(PCPROF_CACHE='' pcreport -l "$1" vmlinux | grep -c 'no symbols')" 0
}

@test "a second recording has its kernel names from the cache, and a damaged cache is replaced" {
	record_kernel_work cold.db
	touch -d '-1 minute' cache/*
	touch -d '-30 seconds' mark
	record_kernel_work warm.db
	assert_equal "$(find cache -type f -newer mark -size +100k)" ''
	truncate -s -1 cache/*
	touch -d '-1 minute' cache/*
	record_kernel_work damaged.db
	assert_contains "$(find cache -type f -newer mark -size +100k)" cache/
}

@test "the cache holds no kernel address" {
	pcrecord true
	assert_contains "$(find cache -type f -size +100k)" cache/
	assert_equal "$(cat cache/* | od -An -v -tx8 -w8 | grep -c "^ ${text:0:10}")" 0
}

@test "the filter of samples is loaded from cached types, and keeps to its targets" {
	need_bpf
	[[ -e /sys/kernel/btf/vmlinux ]] || skip "needs a kernel with BTF"
	background sh -c 'while :; do :; done'
	local run
	for run in cold warm; do
		# The search for leaks cannot run under strace.
		ASAN_OPTIONS=${ASAN_OPTIONS-}:detect_leaks=0 \
			strace -o "$run.calls" -e trace=openat,ioctl pcrecord -g -o "$run.db" \
			sh -c 'dd if=/dev/zero of=/dev/null bs=1M count=3000; true'
		assert_contains "$(<"$run.calls")" PERF_EVENT_IOC_SET_BPF
		pcreport --by=command --format=json "$run.db" >"$run.json"
		assert_equal "$(jq -r '.rows[0].command' "$run.json")" dd
		assert_at_least "$(jq '.rows[0].samples[0] * 100 / .events[0].samples | floor' "$run.json")" 80
	done
	assert_contains "$(<cold.calls)" /sys/kernel/btf/vmlinux
	refute_contains "$(<warm.calls)" /sys/kernel/btf/vmlinux
}
