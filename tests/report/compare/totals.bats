#!/usr/bin/env bats
# Comparisons in time: the basis, the answer, repeats, the gate and the list of sessions.
# shellcheck disable=SC2154 # bats sets stderr

load ../../support/report

SIDES=('{' session:old '}' '{' '}')
ROWS='[.rows[] | [.symbol, .change_percent[0], .verdict[0]]]'

# command_run SYMBOL=SAMPLES...: describes one whole run, which took as long as its samples.
command_run() {
	local pair total=0
	for pair; do total=$((total + ${pair#*=})); done
	cat <<-END
		run collector=pcrecord depth=8
		event name=${EVENT:-CPU_CLOCK} count=1000000
		property key=recording.kind value=command
		property key=recording.command value=${COMMAND:-./app}
		property key=recording.exit_status value=${STATUS:-0}
		property key=recording.elapsed_ns value=$((total + ${SLEEP:-0}))000000
		property key=recording.load_percent value=${LOAD:-0}
		property key=recording.user_ns value=${total}000000
		property key=recording.system_ns value=0
	END
	for pair; do echo "count symbol=${pair%=*} stack=main samples=${pair#*=}"; done
}

# repeats NAME SYMBOL=SAMPLES...
repeats() {
	for _ in {1..10}; do command_run "${@:2}"; done | session "$1"
}

@test "a program that is twice as slow is called so, first of all" {
	command_run parse=600 render=400 | session old
	command_run parse=1200 render=800 | session
	run -0 pcreport -l "${SIDES[@]}"
	assert_contains "${lines[0]}" "Slower by 1.00s: total CPU time 1.00s -> 2.00s (+100.0%, interval +"
	assert_equal "${lines[1]}" "Elapsed 1.00s -> 2.00s (+100.0%), user and system time 1.00s -> 2.00s (+100.0%)"
	assert_equal "${lines[2]}" "Basis: total, 1 run against 1 run"
	assert_json '["total","slower",1000000000,2000000000]' '[.basis, .verdict, .before_cpu_ns, .elapsed_ns]' "${SIDES[@]}"
	assert_json '[[1200000000],[600000000],[100]]' '.rows[0] | [.amount, .before_amount, .change_percent]' -l "${SIDES[@]}"
	assert_json '["share",null,[0,0]]' '[.basis, .verdict, [.rows[].change_percent[0]]]' -l --basis=share "${SIDES[@]}"
}

@test "halving one function leaves the other unchanged, and rows go by the change that they explain" {
	command_run render=2000 parse=1000 tiny=3 | session old
	command_run render=2000 parse=500 tiny=9 | session
	assert_json '[["parse",-50,"faster"],["tiny",200,"cannot tell"],["render",0,"no change"]]' "$ROWS" -l "${SIDES[@]}"
	assert_json '["parse","render"]' '[.rows[].symbol]' -l -t1 "${SIDES[@]}"
	assert_json '["parse"]' '[.rows[].symbol]' -l --top=1 "${SIDES[@]}"
	assert_json '["render","parse","tiny"]' '[.rows[].symbol]' -l -s sample "${SIDES[@]}"
	[[ $(pcreport -l -n --top=1 "${SIDES[@]}") =~ -50.0\ +1.00s\ +-500ms\ +-[0-9]+\.\.-[0-9]+\ +faster\ +parse$ ]]
}

@test "the one hot function, three times faster, comes first under -t1" {
	command_run hot=3000 cold=4 | session old
	command_run hot=1000 cold=4 | session
	assert_json '[["hot","faster"]]' '[.rows[] | [.symbol, .verdict[0]]]' -l -t1 "${SIDES[@]}"
}

@test "a change in the machine's load is not one in the program" {
	repeats old parse=1000 render=2000
	repeats quiet parse=1250 render=2500
	assert_json '"slower"' .verdict '{' session:old '}' '{' session:quiet '}'
	LOAD=90 SLEEP=9000 repeats current parse=1150 render=2600
	assert_json '["cannot tell","cannot tell",[false,false]]' '[.verdict, .elapsed_verdict, [.rows[].significant]]' -l "${SIDES[@]}"
	assert_heading "Other work kept the machine 0% busy, then 90%" -l --fail-above=0 "${SIDES[@]}"
	LOAD=90 repeats worse parse=2300 render=2600
	assert_json '["parse","slower"]' '.rows[0] | [.symbol, .verdict[0]]' -l '{' '}' '{' session:worse '}'
}

@test "an added sleep leads the answer and fails the gate, unless a part is singled out" {
	repeats old parse=1000
	SLEEP=500 repeats current parse=1000
	run -2 --separate-stderr pcreport -l --fail-above=10 "${SIDES[@]}"
	assert_contains "${lines[0]}" "Slower by 500ms: elapsed time 1.00s -> 1.50s (+50.0%, interval +"
	assert_contains "$stderr" "the elapsed time is 50.0% slower"
	assert_json '["no change","slower"]' '[.verdict, .elapsed_verdict]' "${SIDES[@]}"
	run -0 pcreport -l --fail-above=10 event:CPU_CLOCK "${SIDES[@]}"
	run -0 pcreport -l --fail-above=10 '{' '}' '{' session:old '}'
}

@test "a command whose start was dropped is not compared by its total" {
	command_run parse=1000 | session old
	command_run parse=300 | sed '/^event/a property key=dropped_samples value=700' | session
	assert_json '"rate"' .basis "${SIDES[@]}"
}

@test "one run cannot tell a fifth, says so, and ten can" {
	command_run parse=1000 render=2000 | session old
	command_run parse=1200 render=2400 | session
	assert_heading "Cannot tell: total CPU time" "${SIDES[@]}"
	assert_contains "$output" "pcrecord --repeat=10"
	repeats base parse=1000 render=2000
	repeats next parse=1200 render=2000
	assert_json '[["parse",20,"slower"],["render",0,"no change"]]' "$ROWS" -l '{' session:base '}' '{' session:next '}'
	assert_heading "No change: total CPU time 3.00s -> 3.00s" '{' session:base '}' '{' session:old '}'
	assert_contains "$output" "the mean of 10 runs against 1 run"
	[[ $output =~ A\ change\ of\ [0-9]+%\ in\ the\ total\ would\ have\ been\ seen ]]
}

@test "runs that disagree widen the interval, and different commands add up" {
	repeats old parse=1000
	for samples in 600 2000 700 1900 800 1800 600 2000 900 1700; do command_run parse=$samples; done | session
	assert_json '[["parse",30,"cannot tell"]]' "$ROWS" -l "${SIDES[@]}"
	{ command_run parse=400 && COMMAND=./other command_run parse=600; } | session both
	assert_heading "1.00s -> 1.00s" '{' session:old '}' '{' session:both '}'
	assert_contains "$output" "against the sum of 2 runs"
}

@test "instructions need no repeats for a change that time would" {
	EVENT=INST_RETIRED command_run parse=100000 | session old
	EVENT=INST_RETIRED command_run parse=115000 | session
	assert_heading "Slower by 15.0G: total INST_RETIRED 100G -> 115G" "${SIDES[@]}"
}

@test "windows of time are compared by rate, and imports by share" {
	printf 'slice\ncount symbol=f samples=400\nslice\ncount symbol=f samples=400\n' | session old
	echo 'count symbol=f samples=400' | session
	assert_json '["rate","no change",[0]]' '[.basis, .verdict, .rows[0].change_percent]' "${SIDES[@]}"
	assert_json '[-50]' '.rows[0].change_percent' --basis=total "${SIDES[@]}"
	command_run f=400 | session whole
	assert_json '"rate"' .basis '{' session:whole '}' '{' '}'
	assert_json '"rate"' .basis since:+0s '{' session:whole '}' '{' session:whole '}'
	printf 'run collector=pcimport\ncount symbol=f samples=9\n' | session imported
	assert_heading "Basis: share" '{' session:imported '}' '{' '}'
	assert_refused "--basis=total" --fail-above=5 '{' session:imported '}' '{' '}'
}

@test "the gate fails for what is slower beyond its limit and beyond noise" {
	repeats old parse=1000 render=9000
	repeats current parse=1500 render=8500
	run -2 --separate-stderr pcreport -l --fail-above=10% "${SIDES[@]}"
	assert_contains "$stderr" "parse is 50.0% slower"
	assert_contains "$output" render
	run -2 pcreport -l --format=json --fail-above=10 "${SIDES[@]}"
	run -0 pcreport -l --fail-above=49 "${SIDES[@]}"
	run -0 pcreport -l -t20 --fail-above=10 "${SIDES[@]}"
	run -0 pcreport -l --fail-above=0 '{' session:old '}' '{' session:old '}'
	repeats slow parse=2000 render=18000
	run -2 --separate-stderr pcreport -l -t100 --fail-above=50 '{' session:old '}' '{' session:slow '}'
	assert_contains "$stderr" "the total of CPU_CLOCK is 100.0% slower"
}

@test "the gate never passes sides that cannot be compared" {
	command_run parse=1000 gone=500 | session old
	command_run parse=1000 | session
	EVENT=CACHE command_run parse=1000 | session cache
	STATUS=3 command_run parse=10 | session failed
	assert_refused "incompatible" --fail-above=5 '{' session:old '}' '{' session:cache '}'
	assert_refused "nothing is selected in the new profile" -l -i gone --fail-above=5 "${SIDES[@]}"
	assert_refused "the new one exited with status 3" --fail-above=5 '{' session:old '}' '{' session:failed '}'
	assert_refused "--fail-above needs two profiles" --fail-above=5
	assert_refused "is not a percentage" --fail-above=-5 "${SIDES[@]}"
	assert_refused "is not one of total, rate, share" --basis=time "${SIDES[@]}"
}

@test "a file or a directory is a whole specification, or one side" {
	mkdir -p kept/samples
	command_run parse=100 | make-session old.db
	command_run parse=300 | make-session kept/samples/current.db
	assert_total 100 old.db
	assert_total 300 kept
	assert_json '[200]' '.rows[0].change_percent' '{' old.db '}' '{' kept/ '}'
}

@test "--sessions lists each, and a broken one does not hide the rest" {
	assert_refused "no session was found" --sessions
	repeats base parse=150
	STATUS=3 COMMAND=./other command_run parse=20 | session
	echo broken >"$PCPROF_DIR/samples/broken.db"
	assert_warns broken.db --sessions -n
	assert_equal "$(awk '{ $2 = $3 = ""; print }' <<<"$output" | tr -s ' ' | sort)" \
		$'base 10 0 1.5s 1500 ./app\ncurrent 1 3 0.02s 20 ./other'
	assert_json '[["base",0,1500],["current",3,20]]' '[.rows[] | [.name, .exit_status, .total_samples]] | sort' --sessions
	assert_refused "takes no view" --sessions -l
}
