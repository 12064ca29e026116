# What the tests of pcreport share.
# shellcheck shell=bash disable=SC2154 # bats sets status, output and stderr

load "${BASH_SOURCE[0]%/*}/helpers"

setup() {
	enter_sandbox
	export TZ=UTC LC_ALL=C
}

teardown() {
	leave_sandbox
}

# session [NAME] <DESCRIPTION
session() {
	make-session "$PCPROF_DIR/samples/${1:-current}.db"
}

# assert_report ARGUMENTS... <EXPECTED: the report, but for its preamble, is exactly this.
assert_report() {
	local expected
	expected=$(cat)
	pcreport "$@" >report.txt
	diff <(echo "$expected") <(grep -vE '^(CPU:|Counted|Elapsed|Basis:) |of stacks are whole|changed by more than noise' report.txt)
}

# assert_json EXPECTED FILTER ARGUMENTS...
assert_json() {
	# jq 1.7 keeps a number as it was written unless it is computed with.
	local plain='walk(if type == "number" then . + 0 else . end)'
	assert_equal "$(pcreport --format=json "${@:3}" | jq -c "($2) | $plain")" "$1"
}

# assert_total SAMPLES ARGUMENTS...: so many samples of the first event are selected.
assert_total() {
	assert_json "$1" '[.rows[].samples[0]] | add' "${@:2}"
}

# assert_refused MESSAGE ARGUMENTS...
assert_refused() {
	run --separate-stderr -1 pcreport "${@:2}"
	assert_equal "$output" ""
	assert_contains "$stderr" "$1"
}

# assert_warns MESSAGE ARGUMENTS...
assert_warns() {
	run --separate-stderr -0 pcreport "${@:2}"
	assert_contains "$stderr" "$1"
}

# assert_heading TEXT ARGUMENTS...: the report says this, and prints nothing on standard error.
assert_heading() {
	run --separate-stderr -0 pcreport "${@:2}"
	assert_contains "$output" "$1"
	assert_equal "$stderr" ""
}
