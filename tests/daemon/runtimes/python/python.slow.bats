#!/usr/bin/env bats
# Python frames, with Debian's interpreter, which is stripped and statically linked.

load ../../../support/helpers
load ../../../support/control
load checks

export PYTHON=/usr/bin/python3

setup() {
	enter_sandbox
}

teardown() {
	leave_daemon_sandbox
}

@test "the layout agrees with the interpreter's headers" {
	compgen -G '/usr/include/python3*/Python.h' >/dev/null || skip "needs libpython3-dev"
	check_layout
}

@test "two callers of one function get their shares, and its hot line is named" {
	check_split
}

@test "very short calls are not given each other's callers" {
	check_short_calls
}

@test "names are qualified, and zlib lies beneath the function that called it" {
	check_native_and_qualified
}

@test "generators and coroutines have their callers" {
	check_generators
}

@test "a function that both Python and C call has only its real callers" {
	check_called_both_ways
}

@test "generators and tasks that take turns keep their own time" {
	check_turns
	check_tasks
}

@test "a deep recursive visitor has its callers without BPF" {
	check_varied
}

@test "a module's body does not name the functions that take its address" {
	for number in {1..300}; do
		printf '%s\n' "total = 0" "for number in range(6000): total += number" >"brief$number.py"
		printf '%s\n' "def never_run():" "    total = 0" "    for number in range(6000): total += number" \
			>"idle$number.py"
		echo "import brief$number, idle$number"
	done >main.py
	"$PYTHON" main.py
	"${WITHOUT_BPF[@]}" pcrecord -g -F 4000 "$PYTHON" main.py 2>record.log
	assert_at_least "$(stacks_matching .)" 200
	assert_equal "$(stacks_matching never_run)" 0
}

@test "threads and forked children have their own stacks" {
	check_workers
}

@test "under the daemon, with BPF, stacks are exact from a program's first sample" {
	check_exact
}

@test "code that is freed does not name its successors" {
	record_case generated 0.6
	pcreport -l --frames=source --format=json |
		jq '[.rows[] | select(.symbol | startswith("made_")) | .samples[0]]' >counts
	assert_between "$(jq length counts)" 50 1000
	assert_between "$(jq 'sort | .[length * 0.9 | floor]' counts)" 1 10
}

@test "--frames chooses the frames, keeps every sample, and every report has them" {
	WITH_BPF=1 record_case split 0.5
	assert_equal "$(stacks_matching ';spin(;|$)|truncated.*truncated' --frames=native)" 0
	assert_between "$(stacks_matching 'Py_RunMain;.*_PyEval_EvalFrameDefault$' --frames=native)" 50 1000
	assert_equal "$(stacks_matching 'Py_RunMain.*;spin$')" 0
	assert_equal "$(stacks_matching . --frames=both)" "$(stacks_matching . --frames=native)"
	assert_equal "$(stacks_matching .)" "$(stacks_matching . --frames=native)"
	assert_contains "$(pcreport)" workload.py
	refute_contains "$(pcreport -l --frames=native)" workload.py
	pcannotate -s -i spin | grep -E '^ *[0-9]+ +[0-9.]+ :.*the hot line'
	assert_contains "$(pcreport --format=callgrind)" workload.py
	assert_contains "$(pcreport --format=pprof | gzip -d | tr -d '\0')" heavy
	assert_contains "$(pcreport --timeline -i spin)" python3
	run -1 pcreport --frames=python
	assert_contains "$output" "choose both, source or native"
}

@test "a function is matched in a comparison after its lines have moved" {
	allow_for_a_pause
	{ echo && cat "$WORKLOAD"; } >moved.txt
	cp "$WORKLOAD" program.py
	pcrecord -g -o before.db "$PYTHON" program.py split 0.3 2>record.log
	cp moved.txt program.py
	pcrecord -g -o after.db "$PYTHON" program.py split 0.3 2>record.log
	pcreport -l --frames=source --format=json '{' before.db '}' '{' after.db '}' |
		jq '[.rows[] | select(.symbol == "spin")]' >rows
	assert_equal "$(jq length rows)" 1
	assert_between "$(jq '.[0].before_amount[0] / 1e6' rows)" 150 600
}

@test "an ordinary user attaches to a program in a virtual environment" {
	need_root
	need_unprivileged_events
	[[ $(cat /proc/sys/kernel/yama/ptrace_scope 2>/dev/null) != [123] ]] || skip "Yama forbids attaching"
	open_to_nobody
	cp "$WORKLOAD" .
	"$PYTHON" -m venv --without-pip --copies venv
	background setpriv --reuid=65534 --regid=65534 --clear-groups venv/bin/python workload.py split 60
	local pid=$!
	wait_until grep -q zlib\\\|libz "/proc/$pid/maps"
	sampled_enough() {
		as_nobody timeout -s INT 2 pcrecord -g -p "$pid" 2>record.log || true
		(($(stacks_matching ';split;heavy;spin$') > 30))
	}
	wait_until sampled_enough
}

@test "threads are found in another PID namespace" {
	need_root
	unshare --pid --fork true || skip "needs PID namespaces"
	pcrecord -g unshare --pid --fork "$PYTHON" "$WORKLOAD" workers 0.4 2>record.log
	assert_percent ';(in_thread|light);spin$' ';spin$' 85 100
}

@test "with --wall, a wait is charged to the Python function that waits" {
	began=$EPOCHREALTIME
	pcrecord -g --wall "$PYTHON" "$WORKLOAD" waiting 1 2>record.log
	elapsed=$(ms_since "$began")
	assert_between "$(stacks_matching '<module>;waiting;Event.wait;Condition.wait')" 800 "$elapsed"
}

@test "with --wall, two callers of one waiting function get their shares" {
	check_pauses_both_ways
}

@test "a pointer that a function left behind does not name the next one in its frame" {
	check_phases
}

@test "generated code that has run for long does not name its successor" {
	check_replaced
}

@test "an unknown version gets native frames and one line that says why" {
	cat >future.c <<-'END'
		const unsigned long Py_Version = 0x036300f0;
		void PyEval_EvalFrameEx(void) { for (volatile int i = 0; i < 200000000; i++); }
		int main(void) { PyEval_EvalFrameEx(); }
	END
	gcc -rdynamic -o python3.99 future.c
	pcrecord -g ./python3.99 2>record.log
	assert_equal "$(grep -c 'has only native frames: it is Python 3.99' record.log)" 1
	assert_at_least "$(stacks_matching 'main;PyEval_EvalFrameEx')" 10
}

@test "a run that ends before the collector gets a CPU is said to have no Python frames" {
	allow_for_a_pause
	# shellcheck disable=SC2016 # for the script
	pcrecord -g -F 1000 --stack-size=8k sh -c 'kill -STOP $PPID; "$@"; kill -CONT $PPID' sh \
		"$PYTHON" -S -c 'import time
while time.process_time() < 0.08: sum(range(1000))' 2>record.log
	assert_equal "$(grep -c 'it ended before they could be read' record.log)" 1
	assert_at_least "$(stacks_matching truncated)" 20
}
