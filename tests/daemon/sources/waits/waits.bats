#!/usr/bin/env bats
# --wall accounts for all of each thread's time, with and without privilege.

load ../../../support/helpers
load ../../../support/lives
load ../../../support/wall

setup() {
	enter_sandbox
	need_root
	build_workload waiting waiting.c
}

teardown() {
	leave_sandbox
}

# assert_state FUNCTION STATE PERCENT: whatever part of its stopwatch the function did not spend on or
# waiting for a CPU is in that state. A barrier's wait depends on the load, and is left out.
assert_state() {
	local stack=";main;(.*;)?$1[; ]" state other=0 whole
	whole=$(awk -v name="$1" '$1 == name { print int($2 * 1000) }' stopwatch)
	for state in io lock sleeping; do
		[[ $state == "$2" ]] || other=$((other + $(ms_in "$stack" "state:$state") -
			$(ms_in ";$1;.*barrier_wait" "state:$state")))
	done
	echo "$1" >&2
	assert_between "$other" 0 $((whole * $3 / 100))
}

# assert_states LENGTH PERCENT, after `waiting phases` of that many milliseconds.
assert_states() {
	assert_state long_sleep sleeping "$2"
	assert_state short_sleeps sleeping "$2"
	assert_state read_pipe io "$2"
	assert_state take_mutex lock "$2"
	assert_state compute running "$2"
	# No load can turn a timer's own time into a wait for a CPU.
	assert_at_least "$(ms_in ';long_sleep;' state:sleeping)" $(($1 * 98 / 100))
	assert_at_least "$(ms_in ';take_mutex;' state:lock)" $(($1 * 3 / 4))
	assert_at_least "$(ms_in ';read_pipe;' state:io)" $(($1 / 2))
}

# assert_finds_deadlock PREFIX...
assert_finds_deadlock() {
	background "$@" ./waiting deadlock
	local pid=$!
	wait_until all_asleep "$pid" 3
	local began=$EPOCHREALTIME most
	"$@" pcrecord --wall -p "$pid" --duration=1s
	most=$(ms_since "$began")
	assert_between "$(ms_in ';lock_forwards;' state:lock)" 950 "$most"
	assert_between "$(ms_in ';lock_backwards;' state:lock)" 950 "$most"
	assert_between "$(ms_in ';main;' state:sleeping)" 950 "$most"
	assert_between "$(ms_between 0.25 0.75 ';lock_forwards;')" 400 501
	all_asleep "$pid" 3
}

@test "with privilege, each function is within 5% of its stopwatch, and has its waker" {
	allow_for_a_pause
	need_bpf
	pcrecord --wall ./waiting phases 0.4 >stopwatch
	assert_stopwatch stopwatch 5
	assert_states 400 5
	assert_between "$(ms_in ';read_pipe;.*sys_read;.*pipe_read')" 200 5000
	assert_equal "$(pcreport --format=json | jq -c '[.events[].name] | [.[0], length]')" \
		'["WALL_CLOCK",2]'
	wakers=$(pcreport --wakers --format=json |
		jq -r '.rows[] | select(.wait_ns > 1e8) | "\(.thread) \(.state) \(.waker) \(.waker_function)"')
	assert_contains "$wakers" 'waiting lock holder hold_mutex'
	assert_contains "$wakers" 'waiting io feeder '
	assert_contains "$wakers" 'waiting sleeping [interrupt] null'
}

@test "without privilege, each function is within 12% of its stopwatch" {
	allow_for_a_pause
	need_unprivileged_events
	open_to_nobody
	as_nobody pcrecord --wall ./waiting phases 0.5 >stopwatch
	assert_stopwatch stopwatch 12
	assert_states 500 12
	assert_between "$(ms_in ';read_pipe;.*;sys_read ')" 200 5000
	run -1 pcreport --wakers
	assert_contains "$output" 'sudo pcrecord --wall'
}

@test "a wait for a packet from this machine was ended by its sender" {
	need_bpf
	pcrecord --wall ./waiting socket 0.3
	assert_equal "$(pcreport --wakers --format=json thread:waiting state:io |
		jq -r '.rows | max_by(.wait_ns) | .waker')" feeder
	assert_contains "$(pcreport --format=folded event:WAKER_CLOCK state:io)" ';feed_pipe;'
}

@test "two threads on one CPU are running half the time at most, and runnable for the rest" {
	cpu=$(taskset -cp $$ | grep -o '[0-9]*$')
	began=$EPOCHREALTIME
	pcrecord --wall taskset -c "$cpu" ./waiting crowd 0.5 >stopwatch
	most=$(ms_since "$began")
	running=$(ms_in ';compute[; ]' state:running)
	runnable=$(ms_in ';compute[; ]' state:runnable)
	assert_between $((running + runnable)) 800 $((2 * most))
	assert_between "$running" 10 $(((running + runnable) * 7 / 10))
}

@test "a short and a long wait that take turns each get their own time" {
	allow_for_a_pause
	need_bpf
	pcrecord --wall ./waiting turns 1 >stopwatch
	grep nap stopwatch >long
	assert_stopwatch long 5
	assert_stopwatch stopwatch 40
}

@test "at the highest rate of switches, the total stays true" {
	allow_for_a_pause
	pcrecord --wall ./waiting rally 30000 0 >stopwatch
	assert_stopwatch stopwatch 5
}

@test "a long wait beneath a buffer's untouched pages has its whole stack" {
	need_bpf
	build_workload holes holes.c -fno-stack-clash-protection
	pcrecord --wall ./holes sleep
	assert_at_least "$(ms_in ';outer;inner;' --idle)" 900
}

@test "a wait whose stack outruns the copy goes on along frame pointers" {
	need_bpf
	build_workload holes holes.c -fno-omit-frame-pointer
	pcrecord --wall --stack-size=4k ./holes sleep
	assert_at_least "$(ms_in ';outer;inner;' --idle)" 900
}

@test "an attach shows where a deadlocked process is stuck" {
	assert_finds_deadlock env
}

@test "so does one without privilege, also in code that keeps frame pointers" {
	need_unprivileged_events
	build_workload waiting waiting.c -O0
	open_to_nobody
	read -ra as < <(prefix_for_user nobody)
	assert_finds_deadlock "${as[@]}"
	assert_between "$(ms_in truncated)" 0 0
}

@test "idle threads are set aside, and --idle brings them back" {
	allow_for_a_pause
	pcrecord --wall ./waiting pool 100 0.5
	run -0 pcreport -c
	[[ $output =~ 'Set aside: '[0-9.]+' s in which 100 idle threads waited for work (100 in await_work)' ]]
	assert_between "$(ms_in ';slow_request;')" 495 3000
	assert_between "$(ms_in ';await_work;' state:sleeping)" 0 100
	assert_between "$(ms_in ';await_work;' --idle)" 45000 900000
	assert_between "$(ms_in ';await_work;' thread:pool)" 45000 900000
}

@test "pcontrol --wall records until it is stopped, and again after a restart" {
	background ./waiting deadlock
	pid=$!
	wait_until all_asleep "$pid" 3
	began=$EPOCHREALTIME
	pcontrol --wall --pid="$pid" --start
	assert_contains "$(pcontrol --status)" 'Wall clock: on'
	sleep 0.3
	pcontrol --stop
	most=$(ms_since "$began")
	first=$(ms_in ';lock_forwards;')
	assert_between "$first" 290 $((most + 10))
	# The pause must not be counted.
	sleep 0.3
	began=$EPOCHREALTIME
	pcontrol --start
	sleep 0.3
	pcontrol --stop
	most=$(ms_since "$began")
	assert_between "$(ms_in ';lock_forwards;')" $((first + 290)) $((first + most + 10))
}

@test "a CPU profile of a program that mostly waits suggests --wall" {
	allow_for_a_pause
	run -0 pcrecord sleep 0.3
	[[ $output =~ 'covers only '[0-9]+'% of the elapsed time. To see the waiting too: pcrecord --wall sleep 0.3' ]]
	run -0 pcrecord --wall sleep 0.3
	refute_contains "$output" 'covers only'
}
