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
	assert_json '["slower","elapsed","no change"]' '[.verdict, .verdict_of, .events[0].verdict]' "${SIDES[@]}"
	assert_json '["no change",null]' '[.verdict, .elapsed_verdict]' event:CPU_CLOCK "${SIDES[@]}"
	assert_json '"No change"' '.answer[0][:9]' -l -i parse "${SIDES[@]}"
	run -0 pcreport -l --fail-above=10 event:CPU_CLOCK "${SIDES[@]}"
	run -0 pcreport -l --fail-above=10 '{' '}' '{' session:old '}'
}

@test "a command whose start was dropped is not compared by its total" {
	command_run parse=1000 | session old
	command_run parse=300 | sed '/^event/a property key=dropped_samples value=700' | session
	assert_json '"rate"' .basis "${SIDES[@]}"
	assert_refused "--max-size dropped the start of the new command" --fail-above=500 "${SIDES[@]}"
}

# assert_one_verdict WORD STATUS ARGUMENTS...: text, JSON and the gate, in any format, agree.
assert_one_verdict() {
	local format
	assert_json "\"$1\"" .verdict "${@:3}"
	run -0 --separate-stderr pcreport "${@:3}"
	[[ ${lines[0],} == "$1"* ]]
	for format in text json html folded; do
		run "-$2" pcreport --format=$format --fail-above=0 -o report.out "${@:3}"
	done
}

@test "there is one verdict, and whatever is slower gives it" {
	SLEEP=4000 repeats old parse=1000
	repeats parallel parse=2000
	assert_one_verdict slower 2 '{' session:old '}' '{' session:parallel '}'
	assert_one_verdict slower 2 '{' session:parallel '}' '{' session:old '}'
	repeats awake parse=1000
	assert_one_verdict faster 0 '{' session:old '}' '{' session:awake '}'
	STATUS=3 command_run parse=10 | session failed
	assert_one_verdict "cannot tell" 1 '{' session:old '}' '{' session:failed '}'
	local misses
	for misses in 1000 3000; do
		{ command_run parse=1000 | sed '/^event/a event name=CACHE count=100' &&
			echo "count symbol=parse event=1 samples=$misses"; } | session "misses$misses"
	done
	assert_one_verdict slower 2 '{' session:misses1000 '}' '{' session:misses3000 '}'
	assert_one_verdict "no change" 0 '{' session:misses3000 '}' '{' session:misses1000 '}'
}

@test "a side with samples missing is not faster, and does not pass the gate" {
	local loss verdicts='[.verdict, (.rows[] | .verdict[0])] | map(select(. == "faster" or . == "slower"))'
	repeats old parse=1000 render=1000
	for loss in lost=1000 throttles=50; do
		for _ in {1..10}; do SLEEP=1000 command_run parse=50 render=950 && echo "loss $loss"; done |
			session "${loss%=*}"
		assert_json '[]' "$verdicts" -l '{' session:old '}' '{' "session:${loss%=*}" '}'
		assert_json '[]' "$verdicts" -l '{' "session:${loss%=*}" '}' '{' session:old '}'
		assert_refused "up to 50% of the new profile's CPU_CLOCK samples are missing" \
			--fail-above=5 '{' session:old '}' '{' "session:${loss%=*}" '}'
	done
	assert_json 0 '.events[0].change_percent' '{' session:old '}' '{' session:lost '}'
	{ command_run parse=6000 && echo "loss lost=1000"; } | session worse
	run -2 pcreport --fail-above=5 '{' session:old '}' '{' session:worse '}'
	{ command_run parse=1000 render=995 && echo "loss lost=5"; } | session slight
	run -0 pcreport --fail-above=5 '{' session:old '}' '{' session:slight '}'
	command_run parse=1000 | sed '1s/$/ clean=0/' | session killed
	assert_refused "ended uncleanly" --fail-above=5 '{' session:old '}' '{' session:killed '}'
}

@test "nor does a side with a damaged slice" {
	need_program sqlite3
	repeats old parse=2000
	{ SLEEP=1000 command_run parse=1000 && printf 'slice\ncount symbol=parse stack=main samples=1000\n'; } | session
	run -0 pcreport --fail-above=5 "${SIDES[@]}"
	sqlite3 "$PCPROF_DIR/samples/current.db" 'UPDATE slice SET checksum = checksum + 1 WHERE id = 1'
	assert_refused "part of the session cannot be read" -l --fail-above=5 "${SIDES[@]}"
}

@test "nor do the locks of an incomplete side, though lost samples are nothing to them" {
	need_program sqlite3
	local lock='lock app=/bin/app symbol=f name=queue contentions_sampled=99 contentions=99 wait_ns=9000'
	{ command_run parse=1000 && echo "$lock" && echo "loss lost=1000"; } | session old
	{ SLEEP=1000 command_run parse=1000 && printf '%s\nslice\n%s\n' "$lock" "$lock"; } | session
	run -0 pcreport --locks --fail-above=500 "${SIDES[@]}"
	sqlite3 "$PCPROF_DIR/samples/current.db" 'UPDATE slice SET checksum = checksum + 1 WHERE id = 1'
	assert_refused "part of the new session cannot be read" --locks --fail-above=500 "${SIDES[@]}"
	{ command_run parse=1000 | sed '1s/$/ clean=0/' && echo "$lock"; } | session killed
	assert_refused "ended uncleanly" --locks --fail-above=500 '{' session:old '}' '{' session:killed '}'
}

@test "a run in which nothing is selected does not lower the page's rate" {
	printf 'run\ncount app=/bin/%s symbol=f samples=900\n' a b b b | session old
	echo 'count app=/bin/a symbol=f samples=900' | session
	assert_one_verdict "no change" 0 image:a "${SIDES[@]}"
}

@test "interrupts on a crowded machine are not the program's kernel time" {
	local interrupts
	for interrupts in 2 90; do
		{ LOAD=90 command_run parse=3000 && echo "count symbol=irq mode=kernel samples=$interrupts"; } |
			session "busy$interrupts"
		{ command_run parse=3000 && echo "count symbol=irq mode=kernel samples=$interrupts"; } |
			session "idle$interrupts"
	done
	assert_json '["irq","cannot tell"]' '.rows[0] | [.symbol, .verdict[0]]' -l '{' session:busy2 '}' '{' session:busy90 '}'
	assert_json '["irq","slower"]' '.rows[0] | [.symbol, .verdict[0]]' -l '{' session:idle2 '}' '{' session:idle90 '}'
}

@test "stacks are exported on the basis, or refused with the formats that compare" {
	need_program go
	repeats old parse=1000 render=500
	command_run parse=250 render=250 | sed 's/count=1000000/count=2000000/' | session
	run -0 --separate-stderr pcreport --format=folded "${SIDES[@]}"
	assert_equal "$output" $'app;main;parse 500 250\napp;main;render 250 250'
	pcreport --format=pprof -o change.pb.gz "${SIDES[@]}"
	run -0 go tool pprof -top change.pb.gz
	assert_contains "$output" "of 750 total"
	[[ $output =~ -250\ +33.33%.*\ parse && $output != *render* ]]
	assert_refused "as xml: choose from text, json, csv, folded, pprof, html" -X "${SIDES[@]}"
	assert_refused "as pprof: choose from text, json, csv, html" --paths --format=pprof "${SIDES[@]}"
}

@test "on a terminal a comparison fits 80 columns" {
	local side view
	for side in old=1000 current=3000; do
		session "${side%=*}" <<-END
			$(command_run a_function_with_a_name_that_is_far_too_long_for_its_line="${side#*=}")
			count app=/bin/app image=/lib/libpython3.11.so.1.0 symbol=eval stack=main samples=900
			lock app=/bin/app symbol=f name=a_lock_with_a_name_that_is_also_rather_long contentions=9 wait_ns=900
			path app=/bin/app name=a_path_with_a_name_that_is_also_rather_long count=5 total_ns=500
		END
	done
	for view in "" -l -c --by=thread --locks --paths; do
		TERM=xterm NO_COLOR=1 PAGER='' script -qec "stty cols 80 rows 50; pcreport $view ${SIDES[*]}" /dev/null |
			tr -d '\r' | expand >screen.txt
		grep -q verdict screen.txt
		assert_equal "$(grep -vE '^(Counted|pcreport:)' screen.txt | awk 'length > 80')" ""
	done
	assert_heading "samples  %        diff %    before  change   interval %  verdict" -l "${SIDES[@]}"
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

@test "a selection that only one side has gets no verdict" {
	command_run parse=1000 | sed 's|^count|& app=/base/app|' | session old
	command_run parse=1000 | session
	run -0 --separate-stderr pcreport -l image:/base/app "${SIDES[@]}"
	assert_contains "$output" "Cannot tell"
	refute_contains "$output" Faster
	assert_contains "$output" "nothing is selected in the new profile"
}

@test "the gate never passes sides that cannot be compared" {
	command_run parse=1000 gone=500 | session old
	command_run parse=1000 | session
	EVENT=CACHE command_run parse=1000 | session cache
	STATUS=3 command_run parse=10 | session failed
	command_run parse=1000 | sed 's/ depth=8//; s/ stack=main//' | session flat
	assert_refused "incompatible" --fail-above=5 '{' session:old '}' '{' session:cache '}'
	assert_refused "nothing is selected in the new profile" -l -i gone --fail-above=5 "${SIDES[@]}"
	assert_refused "no row to judge" --inclusive -i prase --fail-above=5 "${SIDES[@]}"
	assert_refused "only one was recorded with stacks" --inclusive --fail-above=5 '{' session:flat '}' '{' session:old '}'
	assert_refused "the new one exited with status 3" --fail-above=5 '{' session:old '}' '{' session:failed '}'
	assert_refused "--fail-above needs two profiles" --fail-above=5
	assert_refused "is not a percentage" --fail-above=-5 "${SIDES[@]}"
	assert_refused "is not one of total, rate, share" --basis=time "${SIDES[@]}"
}

@test "ids are compared only within one recording" {
	printf 'slice\ncount pid=7 tid=8 thread=worker samples=%s\n' 100 300 | session old
	echo 'count pid=7 tid=8 thread=worker samples=100' | session
	assert_json '[[8,200]]' '[.rows[] | [.tid, .change_percent[0]]]' --by=tid session:old '{' until:+1s '}' '{' since:+1s '}'
	assert_refused "compare with --by=thread" --by=tid "${SIDES[@]}"
	assert_refused "ids do not match" -l --by=process "${SIDES[@]}"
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
