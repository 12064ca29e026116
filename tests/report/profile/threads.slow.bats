#!/usr/bin/env bats
# Who and when, from one default recording of a program whose answers are known.

load ../../support/report

record_crew() {
	build_workload crew crew.c
	printf '#!/bin/bash\nfor ((i = 0; i < 40000; i++)); do :; done\n./crew >stall\n:\n' >job.sh
	chmod +x job.sh
	pcrecord -e CPU_CLOCK:1000003 ./job.sh --fast 2>pcrecord.log || complain "$(cat pcrecord.log)"
	{ read -r began && read -r ended; } <stall
}

@test "threads and commands have their known shares, in an archive too" {
	record_crew
	# A sample in the last instants of a thread has no thread id, and so no name.
	# shellcheck disable=SC2016 # these are jq's variables
	local share='([.rows[] | select(.thread) | {(.thread): .samples[0]}] | add) as $n | 100 * $n.big / ($n.big + $n.small) | round'
	assert_between "$(pcreport --format=json --by=thread command:crew | jq "$share")" 65 85
	assert_json '"small_work"' '.rows[0].symbol' -l 'thread:sm*'
	assert_json '["big","big_work"]' '.rows[0] | [.thread, .symbol]' -l --by=tid
	assert_json '[3,1]' '[.rows[] | select(.thread | IN("big", "small", "steady"))] |
		[(map(.tid) | unique | length), (map(.tgid) | unique | length)]' --by=tid
	assert_json true 'any(.rows[]; .command == "job.sh" and (.command_line | endswith("job.sh --fast")))' --by=process
	run --separate-stderr -0 pcannotate --source thread:small
	assert_contains "$output" "small_work total"
	refute_contains "$output" "big_work total"

	pcarchive -o kept 2>pcarchive.log
	for view in --by=tid,process,cpu --timeline=10ms; do
		diff <(pcreport --format=csv "$view") <(pcreport --format=csv "$view" archive:kept)
	done
}

@test "a stall of 150 ms is found at its time" {
	record_crew
	# The thread has no sample well inside the stall, and its functions lie on either side of it.
	assert_json '[true,0]' "[.rows[] | select(.start > $began + 0.005 and .end < $ended - 0.005)] |
		[length >= 12, (map(.samples[0]) | add)]" --timeline=10ms thread:steady
	assert_json '["before_stall"]' '[.rows[].symbol | select(endswith("_stall"))]' \
		-l thread:steady "until:@$(jq -n "$began + 0.005")"
	assert_json '["after_stall"]' '[.rows[].symbol | select(endswith("_stall"))]' \
		-l thread:steady "since:@$(jq -n "$began + 0.005")"
	assert_json '["after_stall"]' '[.rows[].symbol | select(endswith("_stall"))]' \
		-l thread:steady "since:@$(jq -n "$ended - 0.005")"
	assert_total "$(pcreport --format=json | jq '.events[0].samples')" --timeline=10ms
}
