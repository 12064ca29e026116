#!/usr/bin/env bats
# --by, and the terms thread:, command: and state:.
# shellcheck disable=SC2154 # bats sets stderr

load ../../support/report

# Thread 11 is renamed, tid 12 is used twice, and so is pid 20.
crew_session() {
	session "$@" <<-'END'
		run depth=8
		count app=/bin/server pid=10 tid=10 cpu=0 thread=server command=server command_line="server -p 80" symbol=accept at=0.1 samples=10
		count app=/bin/server pid=10 tid=11 cpu=0 thread=server command=server command_line="server -p 80" symbol=parse at=0.1 samples=1
		count app=/bin/server pid=10 tid=11 cpu=0 thread=worker command=server command_line="server -p 80" symbol=parse stack=main at=0.2 samples=39
		count app=/bin/server pid=10 tid=12 cpu=1 thread=worker command=server command_line="server -p 80" image=vmlinux symbol=copy at=0.3 samples=20
		count app=/bin/server pid=10 tid=12 thread_birth=1 cpu=1 thread=flusher command=server command_line="server -p 80" symbol=flush state=io at=0.4 samples=15
		count app=/bin/bash pid=20 tid=20 cpu=1 thread=worker command=gen.sh symbol=parse at=0.5 samples=9
		count app=/bin/bash pid=20 tid=20 process_birth=1 cpu=1 thread=pack.sh command=pack.sh symbol=parse at=0.6 samples=6
	END
}

@test "threads of one name and application add up, with their kernel time" {
	crew_session
	assert_report --by=thread <<'END'
samples  %        thread           app name
59       59.0000  worker           server
15       15.0000  flusher          server
11       11.0000  server           server
9         9.0000  worker           bash
6         6.0000  pack.sh          bash
END
	assert_json '["/bin/server","worker",59]' '.rows[0] | [.app, .thread, .percent[0]]' --by=thread
	assert_json 3 '.rows | length' --by=thread -t10
	assert_json 3 '.rows | length' --by=thread -l --top=3
}

@test "a reused id is another row, and a renamed thread is one" {
	crew_session
	assert_json '[[10,11,"worker",40],[10,12,"worker",20],[10,12,"flusher",15],[10,10,"server",10],[20,20,"worker",9],[20,20,"pack.sh",6]]' \
		'[.rows[] | [.tgid, .tid, .thread, .samples[0]]]' --by=tid
	assert_json '[[10,"server","server -p 80",85],[20,"gen.sh",null,9],[20,"pack.sh",null,6]]' \
		'[.rows[] | [.tgid, .command, .command_line, .samples[0]]]' --by=process
	crew_session
	assert_json 6 '.rows | length' --by=process
	assert_json 3 '.rows | length' --by=command
}

@test "commands, CPUs and states are rows, alone or together" {
	crew_session
	assert_json '{"server":85,"gen.sh":9,"pack.sh":6}' '[.rows[] | {(.command): .samples[0]}] | add' --by=command
	assert_json '[[0,50],[1,50]]' '[.rows[] | [.cpu, .samples[0]]]' --by=cpu
	assert_json '{"running":85,"io":15}' '[.rows[] | {(.state): .samples[0]}] | add' --by=state
	assert_equal "$(pcreport --by=CPU,state --format=csv | cut -d, -f1-3)" \
		$'cpu,state,samples\n0,running,50\n1,running,35\n1,io,15'
}

@test "--by divides the rows of other views, and stacks" {
	crew_session
	assert_json '["parse","worker",39]' '.rows[0] | [.symbol, .thread, .samples[0]]' -l --by=thread
	assert_json '["main",39]' '.rows[0].callers[0] | [.symbol, .samples[0]]' -c --by=thread
	assert_contains "$(pcreport -l --by=tid)" "10      11      worker "
	for view in -l -d -c --files --lines; do
		assert_total 100 "$view" --by=process
	done
	assert_contains "$(pcreport --format=folded --by=tid)" "server;worker/11;main;parse 39"
	assert_contains "$(pcreport --format=pprof --by=thread | gzip -d | tr -cd '[:print:]')" flusher
	assert_refused "select with thread:" --by=thread --format=callgrind
	assert_refused "--by divides samples" --by=thread --locks
	assert_refused "choose from thread, tid" --by=pid
}

@test "thread:, command:, state:, tid: and cpu: select in every view and format" {
	crew_session
	for view in -f -l -c --files --lines --timeline --by=cpu; do
		assert_total 68 "$view" 'thread:w*'
	done
	assert_total 74 thread:worker,flusher command:server
	assert_total 15 'command:*.sh'
	assert_total 15 state:IO,lock
	assert_total 35 tid:12
	assert_total 20 tid:12 cpu:1 state:running
	for format in xml folded callgrind; do
		run --separate-stderr -0 pcreport --format=$format thread:flusher
		assert_contains "$output" flush
		refute_contains "$output" parse
	done
	assert_refused "No thread matches wroker; there are " thread:wroker
	assert_warns "no command matches cc1" command:cc1,server
	assert_refused "the states are" state:idle
	echo "count thread=a-very-long-thr" | session long
	assert_total 1 session:long thread:a-very-long-thread-name
	assert_refused "record with --wall" session:long state:io
}

@test "locks and paths are selected by thread" {
	session <<-'END'
		lock app=/bin/app pid=1 tid=1 thread=reader name=cache_lock symbol=get contentions=5 wait_ns=5000
		lock app=/bin/app pid=1 tid=2 thread=writer name=log_lock symbol=put contentions=7 wait_ns=7000
		path app=/bin/app pid=1 tid=1 thread=reader name=fetch count=3
		path app=/bin/app pid=1 tid=2 thread=writer name=store count=4
	END
	run --separate-stderr -0 pcreport --locks thread:writer state:lock
	assert_contains "$output" log_lock
	refute_contains "$output" cache_lock
	run --separate-stderr -0 pcreport --paths thread:reader
	assert_contains "$output" fetch
	refute_contains "$output" store
}

@test "threads are compared by name, and with each other" {
	crew_session previous
	echo "count app=/bin/server pid=77 tid=78 thread=worker symbol=parse samples=200" | session
	assert_json '[200,59]' '.rows[] | select(.thread == "worker" and .app == "/bin/server") | [.samples[0], .before[0]]' \
		--by=thread '{' session:previous '}' '{' '}'
	assert_json '[1,39]' '.rows[] | select(.symbol == "parse") | [.samples[0], .before[0]]' \
		-l session:previous command:server '{' thread:worker '}' '{' thread:server '}'
}

@test "names and command lines stay text" {
	session <<-'END'
		count pid=1 tid=1 thread="=a\x1b[2J;\xff\n" command="</script>\"" command_line="x\x1b]0;y\x07,z" at=0.1
	END
	for view in --by=tid,process "--by=tid,process -l" "--by=tid,process --timeline"; do
		for format in text csv json; do
			# shellcheck disable=SC2086 # a view may be two words
			pcreport $view --format=$format >out
			assert_equal "$(tr -d '\n[:print:]' <out)" ""
		done
	done
	assert_json '["=a\u001b[2J;\\xff\n","</script>\""]' '.rows[0] | [.thread, .command]' --by=tid,process
	assert_contains "$(pcreport --by=thread --format=csv)" "\"'=a\\x1b[2J;\\xff\\x0a\""
	assert_contains "$(pcreport --by=thread --format=folded)" ';=a\x1b[2J\x3b\xff\x0a;'
	assert_equal "$(sqlite3 "$PCPROF_DIR/samples/current.db" \
		'SELECT thread, command, command_line FROM thread_samples JOIN command_samples USING (command)')" \
		'=a\x1b[2J;\xff\x0a|</script>"|x\x1b]0;y\x07,z'
	run --separate-stderr -1 pcreport thread:other
	assert_contains "$stderr" '=a\x1b[2J'
}

@test "a script that is named as an image is pointed to command:" {
	echo "count app=/bin/bash pid=1 tid=1 command=deploy" | session
	echo '#!/bin/bash' >deploy
	for script in ./deploy tool.py; do
		run --separate-stderr -1 pcreport "$script"
		assert_contains "$stderr" "write command:${script#./}"
	done
	run --separate-stderr -1 pcreport missing
	refute_contains "$stderr" command:
}

@test "threads that have lost their ids are rows by name" {
	printf '%s\n' "count pid=1 thread=old samples=5" "count pid=1 tid=2 thread=new samples=3" | session
	assert_json '[[null,"old"],[2,"new"]]' '[.rows[] | [.tid, .thread]]' --by=tid
	assert_warns "tid: leaves them out" tid:2
}

@test "many separated threads are summed, and the heading says how to see them" {
	{
		echo "run separate=thread"
		for tid in {1..200}; do
			echo "count pid=1 tid=$tid symbol=f$tid"
		done
	} | session
	assert_heading "200 threads or processes are too many for columns" -l
	assert_between "$(pcreport -l | wc -L)" 1 150
	assert_json 200 '[.rows[].tid] | unique | length'
	assert_equal "$(pcreport -X | grep -c '<thread ')" 200
}

@test "a session of format 1 shows what it has, and says what it lacks" {
	cp "$(find "$SOURCE_DIR/tests/fixtures/format-1" -name '*.db' | sort | head -1)" old.db
	local total
	total=$(pcreport --format=json old.db | jq '.events[0].samples')
	for by in thread tid command process cpu state; do
		assert_total "$total" --by=$by old.db
		assert_total "$total" --by=$by --timeline old.db
	done
	assert_json true '[.rows[].thread] | all(. == null)' --by=thread old.db
	assert_warns "format 1" --by=thread old.db
	assert_warns "and not of 10ms" --timeline=10ms old.db
	assert_refused "format 1" 'thread:*' old.db
}
