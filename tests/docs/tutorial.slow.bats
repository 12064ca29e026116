#!/usr/bin/env bats
# The story of docs/tutorial.md still holds.

load ../support/helpers

setup() {
	enter_sandbox
}

teardown() {
	leave_sandbox
}

record_hits() {
	gcc -O2 -g -o hits hits.c
	background ./hits >rates
	local pid=$!
	wait_until test -s rates
	pcrecord -g -e CPU_CLOCK:250007 -p "$pid" --duration=3s
	kill "$pid"
	rm rates
}

@test "the tutorial finds the line that it names, and its fix is a significant change" {
	cp "$SOURCE_DIR/docs/tutorial/hits.c" .
	assert_contains "$(sed -n 42p hits.c)" strcmp
	record_hits
	assert_contains "$(pcreport --lines --top=2 lib-image:hits)" "hits.c:42 "
	assert_contains "$(pcreport --format=folded | awk '{ print $NF, $0 }' | sort -rn | head -n 1)" \
		";count_request;find_page;"

	pcrecord -g -e CPU_CLOCK --repeat=5 --name=base ./hits --once
	eval "$(sed -n 's/^\$ \(sed -i .*\)/\1/p' "$SOURCE_DIR/docs/tutorial.md")"
	gcc -O2 -g -o hits hits.c
	pcrecord -g -e CPU_CLOCK --repeat=5 ./hits --once
	pcreport --inclusive -i find_page --format=json '{' session:base '}' '{' '}' >change.json
	assert_equal "$(jq -c '[.basis, .verdict, .rows[0].verdict[0]]' change.json)" '["total","faster","faster"]'
	run -2 pcreport -l -t1 --fail-above=5 '{' '}' '{' session:base '}'
}
