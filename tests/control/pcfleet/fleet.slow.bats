#!/usr/bin/env bats
# pcfleet against real ClickHouse servers.

load ../../support/helpers
load ../../support/clickhouse
load ../../support/training

setup_file() {
	need_program clickhouse-server
	need_program openssl
	if pcfleet init --url=none 2>&1 | grep -q 'without libcurl'; then
		skip "built without libcurl"
	fi
	choose_ports
	for shard in 0 1; do
		configure_shard $shard
		start_shard $shard
	done
}

teardown_file() {
	kill_shard 0
	kill_shard 1
}

setup() {
	enter_sandbox
	DATABASE=test$BATS_TEST_NUMBER
	for shard in 0 1; do
		[[ -e $SHARDS/$shard/pid ]] || start_shard $shard
		pcfleet init --url="$(shard_url $shard)" --database="$DATABASE" --cluster=pair 2>/dev/null
	done
}

teardown() {
	leave_sandbox
}

fleet() {
	pcfleet --url="$(shard_url 0)" --database="$DATABASE" "$@"
}

contents() {
	dump-session --details "$@" | grep -av '^property [^ ]* \(fleet\|label\)\.' | LC_ALL=C sort
}

# pull_equals SESSION...: a pull of everything is exactly their sum.
pull_equals() {
	fleet pull -o pulled.db >/dev/null || return
	contents "$@" >expected
	contents pulled.db >got
	grep -q '^count' got && diff expected got
}

# seconds HOST FROM COUNT: a run's one-second slices, each a little different.
seconds() {
	echo "run host=$1 uuid=$1 started=1700000040"
	awk -v from="$2" -v count="$3" -v host="${1//[!0-9]/}" 'BEGIN {
		print "symbol image=/bin/web name=main\nsymbol image=/bin/web name=serve\nsymbol image=/bin/web name=parse"
		for (s = from; s < from + count; s++) {
			print "slice start=" 1700000040 + s
			print "count image=/bin/web symbol=parse offset=" s % 7 " stack=main;serve samples=" s + host + 1
			print "loss lost=1"
		}
	}'
}

@test "stacks, names, losses, locks, paths and awkward text survive the round trip" {
	make-session a.db <<-'END'
		run host="it's\\a\"host" separate=library,cpu,thread cpu_name="CPU'); DROP TABLE counts; --" clean=0
		event name=CPU_CLK_UNHALTED count=100003 mask=0x41 description="Cycles\tetc" mask_description=All kernel=0
		event name=faults count=50 frequency=1
		warning text="no PMU"
		property key=colour value=blue
		image path=/bin/a identity=abcdef names=exports
		segment image=/bin/a offset=0x1000 address=0x401000
		image path=vmlinux identity=1234 file=/boot/vmlinux
		symbol image=/bin/a name="f'\n\xff\\" offset=0x1000
		symbol image=/bin/a name=high offset=0xffffffffff600000
		slice start=1700000000.25
		count image=/bin/a offset=0x1004 samples=5 pid=7 tid=8 cpu=1 stack=[truncated];0x1010;/lib/c.so!qsort
		count image=/bin/a offset=0xffffffffff600001 event=1 samples=3 period=12345678901234
		count app=none image=vmlinux symbol=schedule samples=2 stack=kthread
		loss event=1 lost=4 throttles=1 enabled_ns=10 running_ns=5
		lock image=/bin/a offset=0x1008 name="l'" id=0xfedcba9876543210 type=8 contentions=3 contentions_sampled=1 wait_ns=90 max_wait_ns=50 stack=0x1020
		path name="p\"" count=2 total_ns=30 min_ns=10 max_ns=20 histogram=3:1,255:1
		slice start=1700000100
		lock image=/bin/a offset=0x1008 name="l'" id=0xfedcba9876543210 type=8 contentions=1 wait_ns=9 max_wait_ns=9 acquisitions=7 acquisitions_sampled=2 holds=3 hold_ns=4 max_hold_ns=2 stack=0x1020
		path name="p\"" count=1 total_ns=5 min_ns=5 max_ns=5 byte_count=1 bytes=9 min_bytes=9 max_bytes=9 histogram=0:1,3:2
		slice start=1700000200
		path name="p\"" discarded=1
	END
	run -0 fleet push a.db
	assert_equal "$output" 'Pushed 3 batches.'
	pull_equals a.db
	fleet pull -o pulled.db --step=1d
	assert_equal "$(sqlite3 pulled.db 'SELECT count(*) FROM slice')" 1
	contents pulled.db | diff expected -
	for session in a pulled; do
		pcreport -l "session:$session.db" >$session.report 2>&1
		sqlite3 $session.db 'SELECT * FROM symbol_samples; SELECT path, names, file FROM image ORDER BY 1' >>$session.report
	done
	diff a.report pulled.report
}

@test "threads and times survive the round trip, and command lines only when asked" {
	cat >description <<-'END'
		count symbol=f samples=40 at=0.25 every=0.003 tid=8 cpu=1 thread="w'\xff" command=a.sh command_line="a.sh secret"
		count symbol=f samples=3 at=0.5 tid=8 cpu=1 thread_birth=1 thread=other
		count symbol=f samples=9 at=0.1 length=0.8 tid=9 state=lock waker=other waker_tid=8 stack=main
		lock name=l contentions=1 tid=8 thread=one
		lock name=l contentions=2 tid=8 thread=two
		path name=p count=1 tid=8 thread=one
		slice
		count symbol=f at=1.001 tid=8 cpu=1 thread_birth=1 thread=other
	END
	make-session a.db <description
	fleet push a.db --command-lines
	pull_equals a.db
	assert_equal "$(grep -c ^moment got)" 45
	fleet pull -o pulled.db --step=1m
	refute_contains "$(contents pulled.db)" moment
	(echo run host=private; cat description) | make-session b.db
	fleet push b.db
	fleet pull -o pulled.db host:private
	diff <(contents b.db | sed 's/ command_line=a.sh secret//' | LC_ALL=C sort) <(contents pulled.db)
}

@test "a real recording keeps its threads, commands, times, states, wakers and Python frames" {
	local recorded=$SOURCE_DIR/tests/fixtures/format-2/session.db view
	fleet push "$recorded" --command-lines
	pull_equals "$recorded"
	for view in --by=tid,process,cpu --by=state --wakers '--timeline=10ms thread:steady' \
		'--lines --frames=source command:tool.py'; do
		read -ra view <<<"$view"
		pcreport --format=csv "${view[@]}" "$recorded" >expected
		pcreport --format=csv "${view[@]}" pulled.db | diff expected -
	done
}

@test "the arguments of a recorded command stay at home unless they are asked for" {
	pcrecord -o own.db bash -c 'for ((i = 0; i < 30000; i++)); do :; done' hunter2 2>/dev/null
	fleet push own.db
	fleet pull -o pulled.db
	assert_equal "$(sqlite3 pulled.db 'SELECT target FROM run')" bash
	refute_contains "$(sqlite3 pulled.db .dump; dump-session --details pulled.db)" hunter2
}

@test "init upgrades the tables of the first release in place" {
	DATABASE=released
	local statement
	while IFS= read -r statement; do
		ask 0 "$statement"
	done <"$SOURCE_DIR/tests/fixtures/fleet-1/database.sql"
	echo 'count symbol=f samples=3 at=0.5 tid=8 thread=new' | make-session new.db
	run -1 fleet push new.db
	assert_contains "$output" 'upgrades them in place'
	fleet init
	fleet push new.db
	pull_equals new.db "$SOURCE_DIR/tests/fixtures/fleet-1/session.db"
}

@test "100 hosts add up exactly although a shard is killed in the middle" {
	need_two_shards
	for host in {1..100}; do
		seconds "web$host" 0 70 | make-session "$host.db"
	done
	fleet push {1..40}.db
	background pcfleet push --url="$(shard_url 0)" --database="$DATABASE" {41..100}.db >/dev/null 2>&1
	local pusher=$!
	has_hosts() {
		(($(ask 0 "SELECT uniqExact(run) FROM $DATABASE.counts") > 42))
	}
	wait_until has_hosts
	kill_shard 1
	wait "$pusher" || true
	run -1 fleet pull -o pulled.db
	[[ $(echo pulled*) == 'pulled*' ]]
	run -1 fleet push 1.db
	start_shard 1
	fleet push {1..100}.db
	run -0 fleet push {38..47}.db
	assert_equal "$output" 'Nothing new to push.'
	pull_equals {1..100}.db
	for shard in 0 1; do
		assert_between "$(ask $shard "SELECT uniqExact(run) FROM $DATABASE.counts_local")" 20 80
	done
	assert_equal "$(samples_in symbol parse session:pulled.db)" "$(samples_in symbol parse "session:$(echo {1..100}.db | tr ' ' ,)")"
}

@test "nothing counts twice after local slices merge, or when an old copy is pushed" {
	seconds web1 0 95 | make-session a.db 0
	cp a.db early.db
	fleet push a.db
	seconds web1 95 1000 | make-session a.db 0
	assert_equal "$(sqlite3 a.db 'SELECT count(*) FROM slice WHERE first <= 95 AND last > 95')" 1
	fleet push a.db
	pull_equals a.db
	run -0 fleet push early.db a.db
	assert_equal "$output" 'Nothing new to push.'
	pull_equals a.db
}

@test "rows that arrive twice, or without their batch, are not counted" {
	seconds web1 0 130 | make-session a.db
	fleet push a.db
	for shard in 0 1; do
		ask $shard "DROP TABLE $DATABASE.batches_local"
	done
	setup
	fleet push a.db
	for shard in 0 1; do
		for table in counts_local losses_local batches_local; do
			ask $shard "INSERT INTO $DATABASE.$table SELECT * FROM $DATABASE.$table"
		done
	done
	pull_equals a.db
}

@test "a pull refuses sums that fall short of what was pushed" {
	seconds web1 0 5 | make-session a.db
	fleet push a.db
	for shard in 0 1; do
		ask $shard "DROP TABLE $DATABASE.counts_local"
	done
	setup
	cp a.db kept.db
	run -1 fleet pull -o kept.db
	assert_contains "$output" 'do not add up'
	cmp a.db kept.db
}

@test "pull selects by host, label and time" {
	for host in web1 web2 db3; do
		seconds $host 0 180 | make-session $host.db
		fleet push $host.db --label=role=${host%?} --label="it's=a=b"
	done
	fleet pull -o pulled.db 'host:web*'
	diff <(contents web?.db) <(contents pulled.db)
	fleet pull -o pulled.db --label=role=db --label="it's=a=b"
	diff <(contents db3.db) <(contents pulled.db)
	fleet pull -o pulled.db host:web2 since:+70s until:2023-11-14T22:16:00Z
	seconds web2 60 60 | make-session minute.db
	diff <(contents minute.db) <(contents pulled.db)
	run -1 fleet pull -o pulled.db "host:' OR 1 --"
	assert_contains "$output" 'no host on the server matches'
	run -1 fleet pull -o pulled.db since:5m
	assert_contains "$output" 'pushed nothing for that time'
	run -1 fleet push pulled.db
	assert_contains "$output" 'would count its samples twice'
}

@test "a pull trains the next build as the hosts' own sessions would" {
	need_program clang
	need_decoder
	clang -O2 "${PROFILING_FLAGS[@]}" -o program "$WORKLOADS/pointer_calls.c"
	for host in one two; do
		pcrecord --name=$host -g -e CPU_CLOCK:250000 ./program
		fleet push pcprof_data/samples/$host.db
	done
	fleet pull -o pulled.db
	pcreport --format=llvm -o local.prof session:one,two ./program
	mkdir release
	mv program release
	pcreport --format=llvm -o pulled.prof session:./pulled.db '*/program' --image-path=release
	grep -q ' often:[1-9]' pulled.prof
	diff local.prof pulled.prof
}

@test "--every follows the daemon's session through an outage" {
	local session=$PCPROF_DIR/samples/current.db
	seconds web1 0 25 | make-session "$session" 0
	background pcfleet push --url="$(shard_url 0)" --database="$DATABASE" --every=100ms 2>log
	wait_until pull_equals "$session"
	seconds web1 25 20 | make-session "$session" 0
	wait_until pull_equals "$session"
	kill_shard 0
	seconds web1 45 700 | make-session "$session" 0
	wait_until grep -q 'pushing goes on' log
	start_shard 0
	wait_until pull_equals "$session"
	wait_until grep -q 'works again' log
}

@test "--every waits for a live step to fill, and a live run is pulled as clean" {
	mkfifo input
	exec 8<>input
	background sh -c 'exec make-session a.db <input 8>&-'
	seconds web1 0 70 >&8
	has_all_slices() {
		dump-session a.db 2>&1 | grep -q '^time .* 1700000109000000000'
	}
	wait_until has_all_slices
	background pcfleet push --url="$(shard_url 0)" --database="$DATABASE" --every=1h a.db
	seconds web1 0 60 | make-session minute.db
	wait_until pull_equals minute.db
}

@test "--every sends the last step of a collector that has paused" {
	mkfifo input
	exec 8<>input
	background sh -c 'exec make-session a.db <input 8>&-'
	seconds web1 0 11 >&8
	background pcfleet push --url="$(shard_url 0)" --database="$DATABASE" --every=1s --step=1s a.db
	seconds web1 0 10 | make-session stored.db
	wait_until pull_equals stored.db
}

# follow EVERY: pushes the current session for ever, and returns after the first push.
follow() {
	CURRENT=$PCPROF_DIR/samples/current.db
	seconds web1 0 25 | make-session "$CURRENT"
	background pcfleet push --url="$(shard_url 0)" --database="$DATABASE" --every="$1" 2>log
	wait_until pull_equals "$CURRENT"
}

@test "--every sends the end of a session that is reset" {
	follow 1h
	seconds web1 25 20 | make-session "$CURRENT"
	cp "$CURRENT" whole.db
	pcontrol --reset
	wait_until pull_equals whole.db
	refute_contains "$(<log)" 'is lost'
}

@test "--every sends sessions that were saved during an outage, and no others" {
	follow 100ms
	kill_shard 0
	seconds web1 25 20 | make-session "$CURRENT"
	pcontrol --save=first
	seconds web1 45 5 | sed "1s/uuid=.*/started=$(($(date +%s) + 1))/" | make-session aside.db
	seconds web2 0 5 | make-session "${CURRENT%/*}/stranger.db"
	mv aside.db "${CURRENT%/*}/second.db"
	wait_until grep -q 'pushing goes on' log
	start_shard 0
	wait_until pull_equals "${CURRENT%/*}"/{first,second}.db
	refute_contains "$(<log)" 'is lost'
}

@test "--every sends sessions that were reset or recorded over during an outage" {
	follow 100ms
	rm "${CURRENT%/*}/.pushed"
	kill_shard 0
	seconds web1 25 20 | make-session "$CURRENT"
	cp "$CURRENT" first.db
	pcontrol --reset
	seconds web2 0 5 | make-session "$CURRENT"
	cp "$CURRENT" second.db
	for _ in 1 2 3; do
		pcrecord --session-dir="$PCPROF_DIR" true 2>/dev/null
	done
	start_shard 0
	has_both() {
		fleet pull -o pulled.db 'host:web?' >/dev/null && diff <(contents first.db second.db) <(contents pulled.db)
	}
	wait_until has_both
	none_is_kept() {
		[[ $(ls "${CURRENT%/*}") != *unpushed* ]]
	}
	wait_until none_is_kept
	refute_contains "$(<log)" 'is lost'
}

@test "a reset between two single pushes loses nothing, and at most 64 sessions are kept" {
	CURRENT=$PCPROF_DIR/samples/current.db
	seconds web1 0 5 | make-session "$CURRENT"
	fleet push
	seconds web1 5 5 | make-session "$CURRENT"
	cp "$CURRENT" whole.db
	pcontrol --reset
	fleet push
	pull_equals whole.db
	touch "${CURRENT%/*}"/unpushed-0{10..73}
	cp whole.db "$CURRENT"
	run -0 pcontrol --reset
	assert_contains "$output" 'unpushed-010 was removed'
	assert_equal "$(find "${CURRENT%/*}" -name 'unpushed-*' | wc -l)" 64
}

@test "--every says so when a session is removed by hand in an outage" {
	follow 1h
	kill_shard 0
	seconds web1 25 20 | make-session "$CURRENT"
	rm "$CURRENT"
	wait_until grep -q 'what had not been pushed of it is lost' log
}

@test "a session that a pull already holds counts once" {
	seconds web1 0 180 | make-session a.db
	seconds web1 0 95 | make-session copy.db
	fleet push a.db
	fleet pull -o early.db until:+60s
	fleet pull -o late.db since:+60s
	fleet pull -o all.db --step=2m
	for sessions in a.db,all.db late.db,a.db all.db,early.db early.db,late.db copy.db,late.db all.db,copy.db,late.db; do
		run -0 pcreport session:$sessions
		refute_contains "$output" 'left out'
		assert_equal "$(samples_in symbol parse session:$sessions)" $((180 * 179 / 2 + 180 * 2))
	done
}

@test "credentials come from a file or the environment" {
	seconds web1 0 3 | make-session a.db
	echo 'pusher:s3cret:x' >credentials
	fleet push --credentials=credentials a.db
	PCFLEET_USER=pusher PCFLEET_PASSWORD=s3cret:x fleet pull -o pulled.db
	PCFLEET_USER=pusher PCFLEET_PASSWORD=wrong run -1 fleet push a.db
	assert_contains "$output" 'Check --credentials'
	for url in "$(shard_url 0)/?password=s3cret" "$(shard_url 0 | sed 's|//|//pusher:s3cret@|')"; do
		run -1 pcfleet push --url="$url" a.db
		assert_contains "$output" 'may hold no credentials'
		refute_contains "$output" s3cret
	done
}

@test "HTTPS works, and only with a server whose certificate is trusted" {
	local url
	url=https://127.0.0.1:$(port 0 2)
	seconds web1 0 3 | make-session a.db
	run -1 pcfleet push --url="$url" --database="$DATABASE" a.db
	assert_contains "$output" certificate
	pcfleet push --url="$url" --database="$DATABASE" --ca-file="$SHARDS/0/certificate" a.db
	pull_equals a.db
}

@test "one server needs no cluster, and init says what is wrong" {
	DATABASE=single
	seconds web1 0 3 | make-session a.db
	run -1 fleet push a.db
	assert_contains "$output" 'pcfleet init'
	run -1 fleet init --cluster=absent
	assert_contains "$output" 'knows no cluster absent'
	fleet init
	fleet init
	run -1 fleet init --cluster=pair
	assert_contains "$output" 'was set up without --cluster'
	fleet push a.db
	pull_equals a.db
}
