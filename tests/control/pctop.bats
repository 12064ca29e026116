#!/usr/bin/env bats
# pctop, in a real terminal.

load ../support/terminal

# The workload leaves its pid in hot.pid, and pctop's is in top.pid.
start_top() {
	build_workload hot hot_line.c
	mkdir tmp
	echo 'echo $$ >hot.pid; echo noise; exec ./hot 100' >hot.sh
	open_terminal "TMPDIR=\$PWD/tmp sh -c 'echo \$\$ >top.pid; exec pctop --call-graph dwarf sh hot.sh'"
	see '\[live\]' ' leaf +hot'
	stop_on_leaving "$(<hot.pid)"
}

assert_nothing_is_left() {
	refute_seen leaf
	assert_equal "$(birth_of "$(<hot.pid)")" ""
	assert_equal "$(ls tmp)" ""
}

title_differs() {
	screen_has . && [[ $(head -1 screen.txt) != "$1" ]]
}

@test "pctop shows a live profile, pauses, saves, and leaves nothing behind" {
	local samples held pause
	start_top
	refute_seen noise
	wait_until title_differs "$(head -1 screen.txt)"
	press p
	see '\[paused\]' 'until:\+[0-9.]+s'
	pause=$(grep -oE 'until:\+[0-9.]+s' screen.txt)
	samples=$(head -1 screen.txt | cut -d ' ' -f 1)
	sleep 2
	press t
	see ' often > leaf' 'until:'
	held=$(head -1 screen.txt | cut -d ' ' -f 1)
	press r
	see ' since:\+[0-9.]+s until:'
	press S
	see '^Saved'
	press q
	see '^ended with 0'
	assert_nothing_is_left
	assert_at_least "$(samples_in symbol leaf pcprof-*.db)" 1
	# Samples from before the pause were still on their way, the more so on a busy machine.
	assert_between "$held" "$samples" \
		"$(pcreport --format=json pcprof-*.db "$pause" | jq '.events[0].samples')"
}

@test "a signal restores the terminal and stops the recording" {
	start_top
	kill -TERM "$(<top.pid)"
	see '^ended with 143'
	assert_nothing_is_left
}

@test "pctop passes on why pcrecord could not start" {
	open_terminal "pctop --no-such-option; pctop -e NO_SUCH_EVENT true; pctop -o a.db true"
	see 'unknown option --no-such-option' 'pcrecord: error: .*NO_SUCH_EVENT' 'press S to save' '^ended with 1'
	run -1 pctop true
	assert_contains "$output" "needs a terminal"
}
