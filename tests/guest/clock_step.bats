#!/usr/bin/env bats
# Collection while the wall clock is stepped, which only a guest may do.

load helpers

setup_file() {
	guest_workload amd64 on_demand on_demand.c
	in_guest amd64 <<'SCRIPT'
pcontrol --start --event=CPU_CLOCK:2000000
echo 1 | ./on_demand >truth
date -s '-2 days'
echo 1 | ./on_demand >>truth
step dump timeout 120 pcontrol --dump
date -s '+30 days'
echo 1 | ./on_demand >>truth
step shutdown timeout 120 pcontrol --shutdown
SCRIPT
}

setup() {
	enter_guest_results
}

@test "a clock step holds up neither a dump nor a shutdown" {
	recall dump
	assert_equal "$status" 0
	recall shutdown
	assert_equal "$status" 0
}

@test "a clock step loses no samples" {
	due=$(awk '{ sum += $1 } END { printf "%d", sum / 2000 }' truth)
	assert_between "$(samples_in app on_demand)" $((due * 7 / 10)) $((due * 3 / 2))
}

@test "the timeline holds every sample, in intervals that run forwards" {
	pcreport --timeline --format=json >timeline
	jq -e 'all(.rows[]; .start <= .end)' timeline
	assert_equal "$(jq '[.rows[].samples[0]] | add' timeline)" \
		"$(pcreport --format=json | jq '.events[0].samples')"
}
