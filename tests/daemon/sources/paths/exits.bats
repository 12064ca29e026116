#!/usr/bin/env bats
# However a probed function is left, its program is unharmed, and the pass is timed or unfinished.
# shellcheck disable=SC2016 # inner shells expand their own variables
load ../../../support/helpers
load ../../../support/paths

setup_file() {
	cd "$BATS_FILE_TMPDIR" || return
	WORKLOAD_CC=g++ build_workload exits paths/exits.cc
}

setup() {
	enter_sandbox
	need_path_probes
	cp "$BATS_FILE_TMPDIR/exits" .
}

teardown() { leave_sandbox; }

@test "exceptions, longjmp, thread exits, cold parts, jump tables and tail calls are each accounted for" {
	local name options=()
	local -A timed=([thrown_through]=5 [catches]=10 [jumps_if_odd]=5 [ends_its_thread]=5
		[has_cold_part]=10 [has_jump_table]=10 [tail_calls]=5 [tail_calls_a_pointer]=5
		[branches]=10 [loops]=10)
	for name in "${!timed[@]}"; do
		options+=("--path=./exits:$name")
	done
	pcrecord "${options[@]}" ./exits leave
	for name in "${!timed[@]}"; do
		assert_equal "$(path_figure "$name" '"\(.name) \(.count) \(.discarded)"')" \
			"$name ${timed[$name]} $((10 - ${timed[$name]}))"
	done
	assert_equal "$(path_figure thrown_through .unfinished) $(path_figure loops .unfinished)" "5 0"
	[[ $(pcreport --paths | grep '^thrown_through ') == *' 5 unfinished' ]]
	assert_equal "$(pcreport --paths --format=csv | awk -F, 'NR == 1 || $1 == "thrown_through" { print $NF }' |
		tr -d '\r' | xargs)" "unfinished 5"
}

@test "a process that is not a target throws through the function, and is not counted" {
	mkfifo start status
	background sh -c 'read -r _ <start; ./exits leave; echo $? >status'
	run -0 pcrecord --path=./exits:thrown_through sh -c 'echo >start; ./exits leave; echo "other: $(cat status)"'
	assert_contains "$output" "other: 0"
	assert_equal "$(path_figure thrown_through '"\(.count) \(.discarded)"')" "5 5"
}

@test "a program under seccomp survives" {
	pcrecord --path=./exits:has_cold_part ./exits seccomp
	assert_equal "$(path_figure has_cold_part .count)" 1
}

@test "a tail call's time agrees with the program's stopwatch, and stacks inside it are whole" {
	local inside around
	pcrecord -g --path=./exits:tail_calls,bytes=ret sh -c './exits stopwatch >stopwatch'
	read -r inside around <stopwatch
	assert_equal "$(path_figure tail_calls '"\(.count) \(.bytes)"')" "20 140"
	assert_between "$(path_figure tail_calls .total_ns)" "$inside" "$around"
	pcreport --format=folded | grep spins >stacks
	assert_equal "$(grep -cv ';main;.*spins' stacks)" 0
}

@test "a function sees its own stack as it does without probes" {
	pcrecord --path=./exits:counts_frames sh -c './exits frames >probed'
	assert_equal "$(<probed)" "$(./exits frames)"
	assert_equal "$(path_figure counts_frames .count)" 1
}
