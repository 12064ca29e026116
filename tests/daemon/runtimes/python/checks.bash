# What must hold for every Python. Each check takes the interpreter from $PYTHON.
# shellcheck shell=bash

WORKLOAD=$BATS_TEST_DIRNAME/workload.py

# Run as root, a command loses BPF this way, and so reads Python as an ordinary user does.
WITHOUT_BPF=()
((EUID)) || WITHOUT_BPF=(setpriv '--bounding-set=-bpf,-sys_admin')

# record_case CASE [SECONDS]: without BPF, unless $WITH_BPF is set.
record_case() {
	local prefix=("${WITHOUT_BPF[@]}")
	[[ -z ${WITH_BPF-} ]] || prefix=()
	"${prefix[@]}" pcrecord -g "$PYTHON" "$WORKLOAD" "$@" 2>record.log
}

# stacks_matching REGEX [OPTIONS...]: the samples whose folded stack of source frames matches.
# The files that tell functions of one name apart are left out.
stacks_matching() {
	pcreport --format=folded --frames=source "${@:2}" 2>/dev/null |
		PATTERN=$1 awk '{ samples = $NF; sub(/ [0-9]+$/, ""); gsub(/ \([^;]*\)/, "") }
			$0 ~ ENVIRON["PATTERN"] { sum += samples } END { print sum + 0 }'
}

# assert_percent PART-REGEX WHOLE-REGEX LOW HIGH
assert_percent() {
	local part whole
	part=$(stacks_matching "$1") whole=$(stacks_matching "$2")
	assert_at_least "$whole" 50
	assert_between "$((100 * part / whole))" "$3" "$4"
}

hot_line() {
	grep -n 'the hot line' "$WORKLOAD" | cut -d : -f 1
}

check_layout() {
	local headers
	headers=$("$PYTHON" -c 'import sysconfig; print(sysconfig.get_path("include"))')
	gcc -w -I"$headers" -I"$BATS_TEST_DIRNAME/../../../.." -o layout_check \
		-x c "$BATS_TEST_DIRNAME/layout_check.c.in"
	assert_equal "$(./layout_check)" checked
}

# On a busy machine, few of the looks are independent, so the margin is wide. check_exact has a tight one.
check_split() {
	record_case split 1.5
	assert_percent '<module>;repeat;split;(heavy|light);spin$' ';spin$' 95 100
	assert_percent ';heavy;spin$' ';(heavy|light);spin$' 62 88
	assert_equal "$(pcreport --lines --frames=source --format=json | jq -r '.rows[0] |
		"\(.file) \(.symbol) \(.line)"')" "$WORKLOAD spin $(hot_line)"
}

# The two leaves have equal bytecode and equal frame addresses, and last under a microsecond.
check_short_calls() {
	record_case calls
	assert_percent ';calls;(left;left|right;right)_leaf$' '_leaf$' 90 100
	assert_percent ';(left;right|right;left)_leaf$' '_leaf$' 0 2
	assert_percent 'left_leaf$' '_leaf$' 35 65
}

check_native_and_qualified() {
	record_case mixed 0.6
	local callers='mixed;decorated.<locals>.wrapper;Parser.feed;Parser.feed.<locals>.größe'
	assert_percent "$callers;spin\$" ';spin$' 90 100
	assert_between "$(stacks_matching 'Py_RunMain;.*;mixed;(.*;)?Parser.squeeze;.*deflate' --frames=both)" 50 1000
	assert_equal "$(stacks_matching ';spin;_PyEval_EvalFrameDefault$' --frames=both)" 0
}

check_generators() {
	record_case generators 0.6
	assert_percent ';generators;(produce|.*Handle._run;outer;inner);spin$' ';spin$' 90 100
	assert_percent ';produce;spin$' ';spin$' 15 55
}

check_called_both_ways() {
	record_case both_ways 0.7
	assert_percent '^[^;]*;<module>;repeat;both_ways;spin$' ';spin$' 95 100
}

check_turns() {
	record_case turns 0.7
	assert_percent ';turns;(through_helper;light|direct);spin$' ';turns' 90 100
	assert_percent ';direct;spin$' ';turns' 35 65
}

check_tasks() {
	record_case tasks 1
	assert_percent ';(long|short)_steps;step;spin$' ';spin$' 90 100
	assert_percent ';short_steps;step;spin$' ';spin$' 12 38
}

check_teardown() {
	record_case teardown
	assert_percent ';measure$' ';teardown' 0 3
}

# Thousands of stacks, most of whose calls last under a microsecond. Looks that followed the thread's
# pointer to its top frame gave 85% of them their callers. A busy machine allows fewer looks.
check_varied() {
	record_case library 5
	assert_between "$(pcreport --format=folded --frames=source since:+2s | grep -v _find_and_load |
		"$PYTHON" "$BATS_TEST_DIRNAME/judge.py" library)" 90 100
}

check_phases() {
	record_case phases 1
	assert_at_least "$(stacks_matching ';squeeze;.*deflate' --frames=both)" 300
	assert_between "$(stacks_matching ';digest;.*deflate' --frames=both)" 0 40
}

# On a busy machine, a look can come some tens of milliseconds after each replacement.
check_replaced() {
	record_case replaced
	assert_at_least "$(stacks_matching ';zip_[0-9];.*deflate' --frames=both)" 600
	assert_between "$(stacks_matching ';sum_[0-9];.*deflate' --frames=both)" 0 100
}

check_realigned() {
	gcc -O2 -shared -fPIC -o realigned.so "$BATS_TEST_DIRNAME/realigned.c"
	record_case realigned 0.7
	assert_percent '<module>;realigned;.*;heavy;spin$' ';spin$' 90 100
}

# check_pauses [PREFIX...]
check_pauses() {
	"$@" pcrecord --wall "$PYTHON" "$WORKLOAD" pauses 2>record.log
	assert_at_least "$(stacks_matching '<module>;pauses;(long|short)_pause;pause$')" 1800
	assert_percent ';long_pause;pause$' '_pause;pause$' 63 85
}

check_pauses_both_ways() {
	check_pauses "${WITHOUT_BPF[@]}"
	check_pauses
}

check_workers() {
	record_case workers 0.6
	assert_percent '(;Thread.run;_worker;.*run;in_thread|;in_child;repeat;light);spin$' ';spin$' 85 100
	assert_percent ';in_thread;spin$' ';spin$' 25 75
}

# run_under_daemon CASE SECONDS: leaves only that run in the session.
run_under_daemon() {
	pcontrol --reset >/dev/null
	rm -f finished
	echo "$@" >orders
	wait_until test -e finished
	pcontrol --dump
}

has_met_python() {
	pcontrol --dump && (($(stacks_matching '<module>') > 0))
}

# Once the collector has met an interpreter, BPF copies the frames of its later runs from their first
# sample. So nothing here depends on how soon the collector gets a CPU.
check_exact() {
	need_bpf
	[[ $(uname -m) == x86_64 ]] || skip "BPF copies Python frames only on x86-64"
	(($(uname -r | cut -d . -f 1) >= 6)) || skip "needs Linux 6.0"
	mkfifo orders
	# shellcheck disable=SC2016 # for the script
	background bash -c 'while read -ra words <orders; do "$@" "${words[@]}"; touch finished; done' \
		bash "$PYTHON" "$WORKLOAD"
	local shell=$!
	# A large ring keeps a busy machine from losing samples.
	pcontrol --start --pid="$shell" --callgraph=256 --event=CPU_CLOCK:499979 \
		--cpu-buffer-size=500 >/dev/null
	# The first run must still be busy when the collector gets to it, however late that is.
	echo split 600 >orders
	wait_until has_met_python
	kill "$(pgrep -P "$shell")"
	wait_until test -e finished

	run_under_daemon library 0.5
	# The judge has imported some modules already, and so does not see all the calls of imports.
	assert_between "$(pcreport --format=folded --frames=source | grep -v _find_and_load |
		"$PYTHON" "$BATS_TEST_DIRNAME/judge.py" library)" 95 100
	assert_at_least "$(stacks_matching '<module>;_find_and_load;.*;<module>')" 5

	run_under_daemon split 1.5
	assert_percent '<module>;repeat;split;(heavy|light);spin$' ';spin$' 99 100
	assert_percent ';heavy;spin$' ';(heavy|light);spin$' 70 80

	run_under_daemon generated 0.3
	assert_percent ';generated;<module>;made_[0-9]+$' 'made_' 99 100
	assert_at_least "$(pcreport -l --frames=source | grep -c made_)" 20

	run_under_daemon workers 0.3
	assert_percent '(;Thread.run;_worker;.*run;in_thread|;in_child;repeat;light);spin$' ';spin$' 99 100

	run_under_daemon generators 0.3
	assert_percent ';generators;(produce|.*Handle._run;outer;inner);spin$' ';spin$' 99 100

	run_under_daemon mixed 0.3
	assert_percent ';mixed;decorated.<locals>.wrapper;Parser.feed;Parser.feed.<locals>.größe;spin$' ';spin$' 99 100
	assert_at_least "$(stacks_matching 'Py_RunMain;.*;mixed;(.*;)?Parser.squeeze;.*deflate' --frames=both)" 20
	assert_equal "$(pcreport --lines --frames=source --format=json |
		jq '[.rows[] | select(.symbol == "spin")][0].line')" "$(hot_line)"
	pcontrol --shutdown >/dev/null
}
