# What must hold for every Python. Each check takes the interpreter from $PYTHON.
# shellcheck shell=bash

WORKLOAD=$BATS_TEST_DIRNAME/workload.py

# record_case CASE [SECONDS]
record_case() {
	pcrecord -g "$PYTHON" "$WORKLOAD" "$@" 2>record.log
}

# stacks_matching REGEX [OPTIONS...]: the samples whose folded stack of source frames matches.
stacks_matching() {
	pcreport --format=folded --frames=source "${@:2}" 2>/dev/null |
		PATTERN=$1 awk '{ samples = $NF; sub(/ [0-9]+$/, "") }
			$0 ~ ENVIRON["PATTERN"] { sum += samples } END { print sum + 0 }'
}

# assert_percent PART-REGEX WHOLE-REGEX LOW HIGH
assert_percent() {
	local part whole
	part=$(stacks_matching "$1") whole=$(stacks_matching "$2")
	assert_at_least "$whole" 50
	assert_between "$((100 * part / whole))" "$3" "$4"
}

check_layout() {
	local headers
	headers=$("$PYTHON" -c 'import sysconfig; print(sysconfig.get_path("include"))')
	gcc -w -I"$headers" -I"$BATS_TEST_DIRNAME/../../../.." -o layout_check \
		-x c "$BATS_TEST_DIRNAME/layout_check.c.in"
	assert_equal "$(./layout_check)" checked
}

# On a busy machine, few of the looks are independent, so the margin is wide.
check_split() {
	record_case split 1.5
	assert_percent '<module>;repeat;split;(heavy|light);spin$' ';spin$' 95 100
	assert_percent ';heavy;spin$' ';(heavy|light);spin$' 62 88
	local hot_line
	hot_line=$(grep -n 'the hot line' "$WORKLOAD" | cut -d : -f 1)
	assert_equal "$(pcreport --lines --frames=source --format=json | jq -r '.rows[0] |
		"\(.file) \(.symbol) \(.line)"')" "$WORKLOAD spin $hot_line"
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

check_workers() {
	record_case workers 0.6
	assert_percent '(;Thread.run;_worker;.*run;in_thread|;in_child;repeat;light);spin$' ';spin$' 85 100
	assert_percent ';in_thread;spin$' ';spin$' 25 75
}
