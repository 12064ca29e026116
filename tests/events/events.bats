#!/usr/bin/env bats
# shellcheck disable=SC2154 # bats sets stderr
load ../support/helpers

setup() { enter_sandbox; }

@test "pchelp lists only what can be sampled" {
	run -0 pchelp
	assert_equal "${lines[0]}" "pcprof: available events for CPU type \"$(pchelp -r)\""
	assert_contains "$output" $'CPU_CLOCK: (counter: all)\n\tNanoseconds'
	local name
	for name in CPU_CLK_UNHALTED RETIRED_INSTRUCTIONS PAGE_FAULTS; do
		assert_equal "$(grep -c "^$name: " <<<"$output")" \
			"$(pchelp -e "$name" 2>/dev/null | grep -c "^$name:")"
	done
}

@test "pchelp checks events and completes them" {
	run -0 --separate-stderr pchelp -e cpu-clock:500000:0:0 page-faults:u
	assert_equal "$output" $'CPU_CLOCK:500000:0:0:1\nPAGE_FAULTS:101:0:0:1'
	run -0 --separate-stderr pchelp -e -i faults:0:0:1
	assert_equal "$output" PAGE_FAULTS
	run -0 --separate-stderr pchelp -d
	[[ $output =~ ^(CPU_CLK_UNHALTED|CPU_CLOCK):[0-9]*[13579]:0:[01]:1$ ]]
	run -1 pchelp CPU_CLOK
	assert_contains "$output" 'No such event "CPU_CLOK". Did you mean CPU_CLOCK'
	run -1 pchelp -e
	assert_contains "$output" "needs an event"
}

@test "no command warns about the default event, and the heading says what was counted" {
	need_root
	run -0 --separate-stderr pchelp -d
	assert_equal "$stderr" ''
	local event=${output%%:*} choice
	run -0 --separate-stderr pccount true
	refute_contains "$stderr" warning
	for choice in '' --event=default; do
		# shellcheck disable=SC2016,SC2086 # the inner shell counts; the first choice is no argument
		run -0 --separate-stderr pcrecord $choice bash -c 'for ((i = 0; i < 50000; i++)); do :; done'
		refute_contains "$stderr" warning
		run -0 --separate-stderr pcreport
		assert_equal "$stderr" ''
		[[ $event != CPU_CLOCK ]] || assert_contains "$output" '; no hardware counters here)'
	done
}

@test "pchelp lists the tracepoints that perf lists" {
	need_root
	need_program perf
	need_tracefs
	assert_equal "$(pchelp --tracepoints | grep ^sched: | sort)" \
		"$(perf list --raw-dump tracepoint | tr ' ' '\n' | grep ^sched: | sort)"
}

@test "pchelp knows other CPUs" {
	[[ $(uname -m) == x86_64 ]] || skip "needs libpfm4's x86 tables"
	assert_equal "$(pchelp -c amd64_k8_revb CPU_CLK_UNHALTED)" 118
	assert_equal "$(pchelp -c skl -u uops_issued)" 1
	assert_equal "$(pchelp -c skl -E uops_issued.stall_cycles)" $((1 << 24 | 1 << 23))
	run -0 pchelp -c skl
	assert_contains "$output" $'\tUnit masks (default 0x1)\n\t----------\n\t0x01: '
	run -1 pchelp -c skl -d
	assert_contains "$output" "this machine only"
	run -1 pchelp -c skl -e uops_issued
	assert_contains "$output" "this machine only"
	run -1 pchelp -c z80
	assert_contains "$output" "skl"
}

@test "pchelp's XML holds the same events" {
	need_program xmllint
	local type=()
	[[ $(uname -m) != x86_64 ]] || type=(-c skl)
	assert_equal "$(pchelp "${type[@]}" -X | xmllint --xpath 'count(//event)' -)" \
		"$(pchelp "${type[@]}" | grep -c ': (counter: all)$')"
}
