#!/usr/bin/env bats
# Names for BPF programs whose loading no record announced.

load ../../support/helpers
load ../../support/control
load ../../support/lives

setup() {
	enter_sandbox
	need_root
	grep -sqx 1 /proc/sys/net/core/bpf_jit_kallsyms || skip "kallsyms lists no BPF programs"
	build_workload filter lives/socket_filter.c
	./filter || skip "this kernel runs no BPF socket filters"
}

teardown() {
	leave_sandbox
}

# load_filter NAME: leaves its pid in $!. It runs once the file go_NAME exists.
load_filter() {
	background ./filter "$1" "go_$1"
	wait_until test -e "$1"
}

# run_filter NAME PID
run_filter() {
	touch "go_$1"
	wait "$2"
}

is_unloaded() {
	! grep -q "bpf_prog_[0-9a-f]*_$1\b" /proc/kallsyms
}

# assert_named NAME [SPECIFICATION]: the filter is larger than any guess at its size, and all of it has the name.
assert_named() {
	local named
	named=$(pcreport -l --format=json "${@:2}" mode:kernel |
		jq --arg pattern "^bpf_prog_[0-9a-f]{16}_$1\$" \
			'[.rows[] | select(.symbol | test($pattern)).samples[0]] | add // 0')
	assert_at_least "$named" 50
	assert_between "$(samples_in image '[unknown]' "${@:2}" mode:kernel)" 0 $((named / 50))
}

@test "a program that is loaded while sampling is paused has its own name" {
	load_filter first
	first=$!
	pcontrol --start -e "$FAST"
	run_filter first "$first"
	pcontrol --stop
	load_filter second
	second=$!
	pcontrol --start
	run_filter second "$second"
	pcontrol --shutdown
	assert_named first "tgid:$first"
	assert_named second "tgid:$second"
}

@test "so has one that is gone before its samples are read" {
	load_filter "gone$$"
	filter=$!
	pcontrol --start -e "$FAST" --cpu-buffer-size=65536
	daemon=$(daemon_pid)
	stop_on_leaving "$daemon"
	kill -STOP "$daemon"
	run_filter "gone$$" "$filter"
	wait_until is_unloaded "gone$$"
	kill -CONT "$daemon"
	pcontrol --shutdown
	assert_named "gone$$" "tgid:$filter"
}

@test "with stacks, a program that takes another's place does not get its name" {
	load_filter "old$$"
	old=$!
	mkfifo gate
	background pcrecord -g -e CPU_CLOCK sh -c "cat gate
		./filter new go_new; ./filter new go_new" 2>record.log
	recorder=$!
	wait_until grep -q 'Profiler started' record.log
	kill "$old"
	wait_until is_unloaded "old$$"
	touch go_new
	: >gate
	wait "$recorder"
	assert_named new
}
