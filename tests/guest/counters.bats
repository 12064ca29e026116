#!/usr/bin/env bats
# Hardware counters: on this machine if it has them, else on the arm64 guest's emulated ones.
# shellcheck disable=SC2154 # recall sets stderr
load helpers

has_counters() {
	((EUID == 0)) && pchelp -e RETIRED_INSTRUCTIONS &>/dev/null
}

# A real CPU is shared with other work, and each switch moves part of a period from one task to
# another, so it takes many more samples. Their rate stays below what the kernel would throttle.
TOTAL=800000000 COUNT=1000003
if has_counters; then
	TOTAL=24000000000 COUNT=3000017
fi

# The emulator reports an instruction overflow only at the next interrupt, so cycles come along.
scenario() {
	echo "TOTAL=$TOTAL COUNT=$COUNT"
	cat <<'SCRIPT'
step list pchelp
step defaults pchelp -e cycles instructions
step count pccount -b ./instructions "$TOTAL"
step shared pccount -e "$(printf 'instructions:0:%s,' 1:1 0:1)$(printf 'r%x,' {17..40})cycles" \
	./instructions "$TOTAL"
pcontrol --setup --no-vmlinux --separate=library \
	--event=CPU_CLK_UNHALTED:"$COUNT" --event=RETIRED_INSTRUCTIONS:"$COUNT"
step start pcontrol --start
./instructions "$TOTAL"
pcontrol --shutdown
step summary pcreport -t1
step symbols pcreport -l -t1 ./instructions
step json pcreport -l --format=json ./instructions
step record pcrecord -d /tmp/recorded-$$ ./instructions "$TOTAL"
step recorded pcreport --session-dir=/tmp/recorded-$$ -l --format=json
pcrecord -d /tmp/recorded-$$ --locks --lock-sample=1,0,1 ./mutexes 20 || true
step locks pcreport --session-dir=/tmp/recorded-$$ --locks --format=json
rm -r /tmp/recorded-$$
SCRIPT
}

setup_file() {
	if has_counters; then
		guest_workload native instructions instructions.c
		guest_workload native mutexes mutexes.c
		scenario | cat "$SOURCE_DIR/tests/guest/prelude.bash" - >"$GUEST_DIR/script"
		cd "$GUEST_DIR" || return
		touch native
		sed -i '/^trap hand_over_home/d' script
		PCPROF_DIR=$GUEST_DIR/home bash ./script 3>&-
	else
		guest_workload arm64 instructions instructions.c
		guest_workload arm64 mutexes mutexes.c
		scenario | GUEST_SMP=1 in_guest arm64
	fi
}

teardown_file() {
	PCPROF_DIR=$GUEST_DIR/home pcontrol --shutdown &>/dev/null || true
}

setup() { enter_guest_results; }

# instructions_in SYMBOL-PATTERN: samples times count, from the JSON report in $output.
instructions_in() {
	jq --arg name "$1" '.events[1].count * ([.rows[] | select(.symbol | test($name)).samples[1]] | add)' <<<"$output"
}

assert_near() {
	assert_between "$1" "$(($2 * (100 - $3) / 100))" "$(($2 * (100 + $3) / 100))"
}

@test "cycles and instructions give two columns" {
	recall start
	refute_contains "$stderr" warning
	recall summary
	assert_contains "$output" "Counted CPU_CLK_UNHALTED events"
	assert_contains "$output" "CPU_CLK_UNHALT...|RETIRED_INSTRU...|"
	recall symbols
	assert_contains "$output" "samples  %        samples  %  "
}

@test "samples times count is within 2% of the instructions that ran" {
	recall json
	assert_near "$(instructions_in '^(heavy|light)$')" "$TOTAL" 2
	assert_near "$(instructions_in '^heavy$')" $((TOTAL * 3 / 4)) 2
}

@test "the default events are both, at one odd count" {
	recall defaults
	[[ $output =~ ^CPU_CLK_UNHALTED:([0-9]*[13579]):0:1:1.RETIRED_INSTRUCTIONS:([0-9]+): ]]
	assert_equal "${BASH_REMATCH[1]}" "${BASH_REMATCH[2]}"
	recall recorded
	assert_near "$(instructions_in '^(heavy|light)$')" "$TOTAL" 2
}

@test "pchelp lists the hardware events" {
	recall list
	assert_contains "$output" "CPU_CLK_UNHALTED: (counter: all)"
	assert_contains "$output" "RETIRED_INSTRUCTIONS: (counter: all)"
	refute_contains "$output" "no hardware counters"
}

@test "pccount counts the instructions" {
	recall count
	assert_near "$(awk -F, '$1 == "RETIRED_INSTRUCTIONS" { print $2 }' <<<"$output")" "$TOTAL" 2
}

@test "with more events than counters, pccount scales and marks its counts" {
	recall shared
	assert_contains "$output" "Event counts (scaled)"
	local count share
	read -r _ count share < <(grep -m1 RETIRED_INSTRUCTIONS <<<"$output")
	assert_between "$share" 1 90
	assert_near "${count//,/}" "$TOTAL" 15
}

@test "futex waits are unwound on this architecture too" {
	[[ ! -e native ]] || skip "tests/daemon/sources/locks/locks.bats covers this machine"
	recall locks
	assert_equal "$(jq '.rows[] | select(.lock == "hot_mutex").callers[] |
		select(.symbol == "take_often").contentions' <<<"$output")" 20
}
