#!/usr/bin/env bats
# shellcheck disable=SC2154 # bats sets stderr
load ../../support/helpers

setup() {
	enter_sandbox
	make-session "$PCPROF_DIR/samples/current.db" <<-'END'
		run cpus=4
		property key=locks.sampling value="1,1000,1 1,1000,10"
		property key=locks.active_ns value=2000000000
		property key=locks.acquisitions_ns value=2000000000
		property key=locks.lost value=7
		image path=vmlinux kind=kernel
		lock app=/bin/a image=vmlinux symbol=evict stack=iput name=inode_hash_lock id=64 type=0 contentions_sampled=30 contentions=300 wait_ns=60000000 max_wait_ns=900000 acquisitions_sampled=2 acquisitions=2300 holds=2000 hold_ns=500000 max_hold_ns=400
		lock app=/bin/b image=vmlinux symbol=iget name=inode_hash_lock id=64 type=0 contentions_sampled=10 contentions=100 wait_ns=20000000 max_wait_ns=1500000 acquisitions=100
		lock app=/bin/a image=vmlinux symbol=pipe_read id=171 type=3 contentions_sampled=1 contentions=1 wait_ns=500 max_wait_ns=500
		lock app=/bin/a image=/lib/libc.so.6 symbol=pthread_mutex_lock stack=/bin/a!main;/bin/a!_ZN5Queue4pushEv;/bin/a!_ZNSt5mutex4lockEv name=_ZN3app4lockE id=8 type=10 contentions_sampled=4 contentions=4 wait_ns=19999500 max_wait_ns=9000000
		lock app=/bin/a image=/lib/libc.so.6 symbol=pthread_cond_wait stack=/bin/a!worker name=ready+0x28 id=40 type=9 contentions_sampled=1 contentions=1 wait_ns=1900000000 max_wait_ns=1900000000
	END
}

@test "the lock report ranks locks, with callers beneath and idle waits apart" {
	run -0 --separate-stderr pcreport --locks
	assert_equal "$(tr -s ' ' <<<"$output")" "$(
		cat <<-'END'
			Lock sampling: spin threshold 1 ns, acquire rate 1000, contention rate 1
			Lock sampling: spin threshold 1 ns, acquire rate 1000, contention rate 10
			CPUs: 4, duration: 2.000 s, lost events: 7

			Contended locks:
			type sampled contentions per second total wait mean wait max wait spin % acquisitions collision % mean hold max hold lock, and its callers
			spinlock 40 400 200.0 80.00 ms 200.00 us 1.50 ms 1.000 2400 16.67 250 ns 400 ns inode_hash_lock
			 30 300 150.0 60.00 ms 200.00 us 900.00 us 0.750 2300 13.04 250 ns 400 ns evict
			 10 100 50.0 20.00 ms 200.00 us 1.50 ms 0.250 - - - - iget
			user-mutex 4 4 2.0 20.00 ms 5.00 ms 9.00 ms - - - - - app::lock (a)
			 4 4 2.0 20.00 ms 5.00 ms 9.00 ms - - - - - Queue::push()
			mutex 1 1 0.5 500 ns 500 ns 500 ns - - - - - #000000ab in pipe_read
			 1 1 0.5 500 ns 500 ns 500 ns - - - - - pipe_read

			Callers, over all contended locks:
			type sampled contentions per second total wait mean wait max wait spin % acquisitions collision % mean hold max hold caller
			spinlock 30 300 150.0 60.00 ms 200.00 us 900.00 us 0.750 2300 13.04 250 ns 400 ns evict
			spinlock 10 100 50.0 20.00 ms 200.00 us 1.50 ms 0.250 - - - - iget
			user-mutex 4 4 2.0 20.00 ms 5.00 ms 9.00 ms - - - - - Queue::push()
			mutex 1 1 0.5 500 ns 500 ns 500 ns - - - - - pipe_read

			Idle waits (condition variables, joins):
			type sampled contentions per second total wait mean wait max wait spin % acquisitions collision % mean hold max hold lock, and its callers
			user-condition 1 1 0.5 1.90 s 1.90 s 1.90 s - - - - - ready (a)
			 1 1 0.5 1.90 s 1.90 s 1.90 s - - - - - worker
		END
	)"
}

@test "JSON and CSV hold the same locks, and null for what was not measured" {
	pcreport --locks --format=json >locks.json
	assert_equal "$(jq -c '.rows[0] | [.lock, .type, .contentions, .contentions_sampled,
		.acquisitions, .wait_ns, .max_wait_ns, (.callers[] | .symbol, .contentions, .wait_ns)]' locks.json)" \
		'["inode_hash_lock","spinlock",400,40,2400,80000000,1500000,"evict",300,60000000,"iget",100,20000000]'
	assert_equal "$(jq -c '[.rows[1].acquisitions, .lost, .cpus, .callers[0].symbol]' locks.json)" \
		'[null,7,4,"evict"]'
	assert_equal "$(pcreport --locks --format=csv |
		python3 -c 'import csv, sys; [print(r["lock"], r["wait_ns"]) for r in csv.DictReader(sys.stdin)]')" \
		"$(jq -r '.rows[] | "\(.lock) \(.wait_ns)"' locks.json)"
}

@test "thresholds, --top and filters select locks" {
	names() { pcreport --locks --format=json "$@" | jq -r '[.rows[].lock] | join(" ")'; }
	assert_equal "$(names -t 10)" "inode_hash_lock app::lock ready"
	assert_equal "$(names --top=1)" "inode_hash_lock"
	assert_equal "$(names -i inode_hash_lock)" "inode_hash_lock"
	assert_equal "$(names -i 'app::lock,ready,#000000ab')" "app::lock #000000ab in pipe_read ready"
	assert_equal "$(names -e '_ZN3app4lockE,ready,#000000ab in pipe_read')" "inode_hash_lock"
	assert_equal "$(pcreport --locks --format=json -i app::lock | jq -c '[.callers[].symbol]')" \
		'["Queue::push()"]'
	assert_equal "$(pcreport --locks --format=json image:/bin/b | jq -c '[.rows[].contentions]')" "[100]"
}

@test "folded stacks weigh each lock by its wait" {
	run -0 --separate-stderr pcreport --locks --format=folded
	assert_contains "$output" "a;main;Queue::push();app::lock [user-mutex] 19999500"
	assert_equal "$(awk '{ sum += $NF } END { print sum }' <<<"$output")" 2000000000
}

@test "pprof reads the waits" {
	need_program go
	pcreport --locks --format=pprof -o locks.pb.gz
	run -0 go tool pprof -top -unit=ms -symbolize=none locks.pb.gz
	assert_contains "$output" "Type: wait"
	[[ $output =~ 80ms[^$'\n']*inode_hash_lock ]]
}

@test "a comparison goes by wait per second, and matches unnamed locks by their caller" {
	make-session old.db <<-'END'
		property key=locks.sampling value=1,0,1
		property key=locks.active_ns value=1000000000
		image path=vmlinux kind=kernel
		lock app=/bin/a image=vmlinux symbol=evict name=inode_hash_lock id=72 type=0 contentions_sampled=5000 contentions=5000 wait_ns=400000000 max_wait_ns=200000
		lock app=/bin/a image=vmlinux symbol=pipe_read id=5 type=3 contentions_sampled=1 contentions=1 wait_ns=125 max_wait_ns=125
		lock app=/bin/a image=vmlinux symbol=dput name=gone contentions_sampled=1 contentions=1 wait_ns=50 max_wait_ns=50
	END
	local sides=('{' session:./old.db '}' '{' session:current '}')
	assert_equal "$(pcreport --locks --format=json mode:kernel "${sides[@]}" |
		jq -c '[.rows[] | [.lock, .before[0], .wait_ns, .change_percent, .significant]]')" \
		'[["inode_hash_lock",400000000,80000000,-90,true],["(locks in pipe_read)",125,500,100,false],["gone",50,0,-100,false]]'
	run -0 --separate-stderr pcreport --locks -n --significant "${sides[@]}"
	assert_contains "$(tr -s ' ' <<<"$output")" "spinlock 5000 400 400.00 ms 80.00 ms -90.0 "
	assert_contains "$output" " faster  inode_hash_lock"
	run -0 --separate-stderr pcreport --locks --format=folded -i inode_hash_lock "${sides[@]}"
	assert_contains "$output" "evict;inode_hash_lock [spinlock] 800000000 0"
	run -2 --separate-stderr pcreport --locks --fail-above=50 '{' '}' '{' old.db '}'
	assert_contains "$stderr" "inode_hash_lock is 900.0% slower"
	run -1 pcreport --locks --fail-above=50 "${sides[@]}"
	assert_contains "$output" "the new profile lost 7 lock events"
}

@test "a session without locks says how to get them" {
	make-session plain.db <<<'count app=/bin/a samples=1'
	run -1 pcreport --locks session:./plain.db
	assert_contains "$output" "--setup --locks"
}

@test "the lock report says what time it really covers" {
	run -0 --separate-stderr env TZ=UTC pcreport --locks since:+0s
	assert_contains "$output" "Covering 2023-11-14T22:13:20+0000 to 2023-11-14T22:13:21+0000 (1s)"
}

@test "locks can be chosen by type, and stacks say how much is idle" {
	types() { pcreport --locks --format=json "$@" 2>/dev/null | jq -r '[.rows[].type] | join(" ")'; }
	assert_equal "$(types -i '[user-mutex],[idle]')" "user-mutex user-condition"
	assert_equal "$(types -e '[user-mutex],[spinlock],[user-condition]')" mutex
	run -0 --separate-stderr pcreport --locks --format=folded
	assert_contains "$stderr" "95% of this time is idle waits; -e '[idle]' leaves them out."
	run -0 --separate-stderr pcreport --locks --format=folded -e '[idle]'
	assert_equal "$(awk '{ sum += $NF } END { print sum }' <<<"$output")" 100000000
	[[ $stderr != *idle* ]]
	run -1 pcreport --locks -e '[Idle]'
	assert_contains "$output" "[Idle] is not a type of lock; choose from [spinlock]"
	assert_contains "$(pcreport --locks -i absent 2>&1)" "no lock passes -i and -e"
}
