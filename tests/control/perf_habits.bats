#!/usr/bin/env bats
# pcrecord -C and -F, and what pcrecord says to perf's options that it does not have.

load ../support/report

@test "-C samples on the chosen CPUs alone, and names code that was mapped on others" {
	allow_for_a_pause
	need_root
	need_unprivileged_events
	taskset -c 0 true && taskset -c 1 true || skip "needs CPUs 0 and 1"
	build_workload hot hot_line.c
	open_to_nobody
	cat >job.sh <<-'END'
		echo $$ >pid
		until [ -e go ]; do sleep 0.02; done
		taskset -c 0 ./hot 0.1
		taskset -c 0 ./hot 0.3 &
		until [ "$(cat /proc/$!/comm)" = hot ]; do sleep 0.01; done
		taskset -p -c 1 $! && wait
	END
	local runner
	for runner in env as_nobody; do
		rm -rf go pid
		background "$runner" sh job.sh
		wait_until test -s pid
		"$runner" pcrecord -C 1 -d "$runner" -p "$(<pid)" -- sh -c 'touch go; exec sleep 60'
		assert_json '[1]' '[.rows[].cpu]' --by=cpu "$runner" hot
		assert_json '"leaf"' '.rows[0].symbol' -l "$runner" hot
	done
}

@test "-C gives no unsampled time to the CPU on which a process only ended" {
	need_root
	need_unprivileged_events
	taskset -c 0 true && taskset -c 1 true || skip "needs CPUs 0 and 1"
	open_to_nobody
	cat >job.sh <<-'END'
		echo $$ >pid
		until [ -e go ]; do sleep 0.02; done
		for i in $(seq 200); do taskset -c 1 true; done
	END
	background as_nobody taskset -c 0 sh job.sh
	wait_until test -s pid
	as_nobody pcrecord -C 0 -d session -p "$(<pid)" -- sh -c 'touch go; exec sleep 60'
	assert_contains "$(pcreport -l session)" '[unsampled]'
	assert_json '[0]' '[.rows[].cpu] | unique' --by=cpu session
}

@test "-F max takes the highest rate that is allowed" {
	local allowed
	allowed=$(</proc/sys/kernel/perf_event_max_sample_rate)
	# shellcheck disable=SC2016 # for the inner shell
	pcrecord -e CPU_CLOCK -F max sh -c 'for i in $(seq 400000); do :; done'
	assert_contains "$(pcreport)" "count $((1000000000 / (allowed < 20000 ? allowed : 20000)))"
}

@test "perf's habits that cannot be honoured get our spelling" {
	run -1 pcrecord -c 100000 true
	assert_contains "$output" "-e EVENT:100000"
	run -1 pcrecord -t 1234
	assert_contains "$output" "tid:1234"
	run -1 pcrecord --off-cpu true
	assert_contains "$output" "use --wall"
	run -1 pcrecord -G web true
	assert_contains "$output" "--cgroup=PATH"
	run -1 pcrecord -C 0 --wall -p $$ true
	assert_contains "$output" "pcreport cpu:LIST"
	run -1 pcrecord -C 4000 -p $$ true
	assert_contains "$output" "CPU 4000 is not online"
}
