#!/usr/bin/env bats
# Only our own processes are watched here, and never acquisitions: tests/guest/locks.bats does those.
load ../../../support/helpers
load ../../../support/locks

setup() {
	need_lock_tracepoints
	enter_sandbox
	build_workload mutexes mutexes.c
}

teardown() { leave_sandbox; }

need_perf_lock() {
	need_program perf
	(($(nproc) > 1)) || skip "needs two CPUs"
	perf list tracepoint 2>/dev/null | grep -q lock:contention_begin || skip "perf needs tracefs"
}

often() {
	lock_figure report hot_mutex ".callers[] | select(.symbol == \"take_often\").$1"
}

# Leaves its pid in $!.
start_shell() {
	mkfifo orders
	exec 5<>orders
	background sh orders 5>&-
}

# Has that shell run the workload, and waits for it.
order_rounds() {
	rm -f finished
	echo "./mutexes $1 >/dev/null; touch finished" >&5
	wait_until test -e finished
}

@test "the daemon's totals stay right across a change of rate, and a pause counts nothing" {
	start_shell
	pcontrol --setup --pid="$!" --locks --lock-sample=1,0,1
	pcontrol --start
	order_rounds 1000
	pcontrol --lock-sample=1,0,10
	assert_contains "$(pcontrol --status)" "Current Spinlock Contention Sample Rate = 10"
	order_rounds 5000
	pcontrol --stop
	order_rounds 3000
	pcontrol --shutdown
	pcreport --locks --format=json >report
	assert_equal "$(jq -c .lock_sampling report)" '["1,0,1","1,0,10"]'
	# A tenth of 5,000 has a standard deviation of 21.
	assert_between "$(often contentions_sampled)" 1370 1630
	assert_equal "$(often contentions)" $((1000 + 10 * ($(often contentions_sampled) - 1000)))
}

@test "a new session has none of the last one's duration, losses or rates" {
	start_shell
	pcontrol --start --pid="$!" --locks --lock-sample=1,0,2 --buffer-size=2
	order_rounds 20
	pcontrol --lock-sample=1,0,1
	pcontrol --stop
	pcontrol --save=old
	pcontrol --shutdown
	assert_at_least "$(pcreport --locks --format=json session:old | jq .lost)" 1
	refute_contains "$(dump-session "$PCPROF_DIR/samples/current.db")" ' locks.'
}

@test "nor has one that takes the place of a removed session" {
	start_shell
	pcontrol --start --pid="$!" --locks --lock-sample=1,0,1
	# This time goes with the removed session, and would exceed the bound below if it were counted.
	sleep 3
	before=$EPOCHREALTIME
	pcontrol --dump
	rm "$PCPROF_DIR"/samples/current.db*
	order_rounds 20
	pcontrol --shutdown
	pcreport --locks --format=json >report
	assert_between "$(jq .duration_ns report)" 1e8 "$(awk "BEGIN { print ($EPOCHREALTIME - $before) * 1e9 }")"
}

@test "kernel contention adds up to what perf records beside it" {
	need_perf_lock
	perf lock record -m 2048 -o perf.data -- \
		pcrecord --locks --lock-sample=1,0,1 perf bench sched messaging -g 4 -l 300
	local theirs
	theirs=$(perf script -i perf.data -F comm,event | grep -c 'sched-messaging.*contention_end')
	((theirs > 500)) || skip "the machine is too busy to run two processes at once"
	assert_between "$(pcreport --locks --format=json mode:kernel | jq '[.rows[].contentions] | add')" \
		$((theirs * 9 / 10)) $((theirs * 11 / 10))
}

# The waits are long, because each tool's probes lie partly within the other's measurement.
@test "the total wait agrees with perf lock contention" {
	need_perf_lock
	build_workload kinds lock_kinds.c
	perf lock record -m 2048 -o perf.data -- pcrecord --locks --lock-sample=1,0,1 ./kinds maps
	local threads theirs
	# perf lock does not know the names of new threads.
	threads=$(perf script -i perf.data -F comm,tid | awk '$1 == "kinds" { print $2 }' | sort -u | xargs)
	theirs=$(perf lock contention --threads -i perf.data 2>&1 |
		awk -v threads=" $threads " '
			BEGIN { split("ns us ms s", units); for (i in units) scale[units[i]] = 1000 ^ (i - 1) }
			index(threads, " " $8 " ") { sum += $2 * scale[$3] }
			END { printf "%.0f", sum }')
	((theirs > 20000000)) || skip "the two threads seldom met"
	assert_between "$(pcreport --locks --format=json mode:kernel | jq '[.rows[].wait_ns] | add')" \
		$((theirs * 9 / 10)) $((theirs * 11 / 10))
}

@test "locks are found from inside a PID namespace" {
	unshare --pid --fork --mount-proc true || skip "needs PID namespaces"
	unshare --pid --fork --mount-proc pcrecord --locks --lock-sample=1,0,1 sh -c './mutexes 50; true'
	pcreport --locks --format=json >report
	assert_equal "$(often contentions)" 50
}

@test "ids differ from run to run, also where addresses do not" {
	setarch -R true || skip "cannot turn address randomization off"
	for directory in first second; do
		setarch -R pcrecord -d $directory --locks --lock-sample=1,0,1 ./mutexes 1
		# Ids are given out in a row, so the last digits depend on the order.
		pcreport --session-dir=$directory --locks --format=json |
			jq -er '.rows[].lock | select(endswith(" in take_seldom"))[:7]' >$directory.id
	done
	run -1 cmp first.id second.id
}

@test "C++ locks are charged to the code that takes them" {
	g++ -O0 -g -pthread -o queue "$WORKLOADS/guarded_queue.cc"
	pcrecord --locks --lock-sample=1,0,1 ./queue
	pcreport --locks --format=json >report
	assert_equal "$(lock_figure report jobs::guard '"\(.type) \(.callers[0].symbol)"')" \
		"user-mutex jobs::push()"
}

@test "an rwlock or a condition variable is one lock, though it has two futexes" {
	build_workload kinds lock_kinds.c
	pcrecord --locks --lock-sample=1,0,1 ./kinds pairs
	run -0 pcreport --locks --format=json
	assert_equal "$(jq -r '[.rows[] | select(.callers[0].symbol | startswith("await_")) |
		"\(.type) \(.lock | sub("#.*"; "#")) \(.contentions)"] | sort | join(", ")' <<<"$output")" \
		"user-condition # 4, user-condition condition 4, user-rwlock # 8, user-rwlock rwlock 8"
}

@test "locks beyond those that get an id add up as one, and no wait is lost" {
	build_workload kinds lock_kinds.c
	pcrecord --locks --lock-sample=1,0,1 --buffer-size=200000 ./kinds many 132000
	pcreport --locks --format=json mode:user --top=1 -i '(other locks)' >report
	assert_equal "$(jq .lost report)" 0
	# The kernel's own locks take a few of the 131,072 ids.
	assert_between "$(lock_figure report '(other locks)' .contentions)" 928 3000
	assert_equal "$(pcreport --locks --format=json mode:user --top=1 | jq '.callers[0].contentions')" 132000
}

# A wait lasts a millisecond or more, so with 1,500 the first program's lock is known before the exec.
@test "waits before and after an exec belong to their own programs, locks and callers" {
	for layout in -no-pie -pie; do
		build_workload one lock_successor.c -DLOCK=lock_one -DWAITER=wait_one $layout
		build_workload two lock_successor.c -DLOCK=lock_two -DWAITER=wait_two $layout
		for waits in 3 1500; do
			pcrecord --locks --lock-sample=1,0,1 ./one $waits ./two 5 ./one 7 ./two 11
			for expected in "one $((waits + 7))" "two 16"; do
				read -r name count <<<"$expected"
				assert_equal "$(pcreport --locks --format=json mode:user "image:$PWD/$name" |
					jq -c '[.rows[] | .lock, .contentions, .callers[].symbol]')" \
					"[\"lock_$name\",$count,\"wait_$name\"]"
			done
		done
	done
}

@test "two libraries that take turns at one address never get each other's waits" {
	build_workload lives lives/lives.c
	for name in one two; do
		build_workload $name.so lock_successor.c -DLOCK=lock_$name -DWAITER=wait_$name -shared -fPIC
	done
	pcrecord --locks --lock-sample=1,0,1 ./lives plugins ./one.so ./two.so
	pcreport --locks --format=json mode:user >report
	assert_equal "$(jq '[.rows[].contentions] | add' report)" 60
	assert_equal "$(jq -c '[.rows[] | ., .callers[] |
		select((.lock // .symbol | test("^(lock|wait)_")) and .contentions > 30)]' report)" '[]'
}
