#!/usr/bin/env bats
# pcreport on real recordings.
# shellcheck disable=SC2154 # bats sets stderr

load ../../support/report

SIDES=('{' session:previous '}' '{' session:current '}')

# User code alone: what the kernel does meanwhile depends on the rest of the machine.
record() {
	pcrecord -e "CPU_CLOCK:$1:0:0:1" "${@:2}" 2>pcrecord.log || complain "$(cat pcrecord.log)"
}

@test "two runs of a steady program do not differ, and a function made three times as slow does" {
	mkdir old new
	build_workload old/steady steady.c
	build_workload new/steady steady.c -no-pie
	record 1000003 old/steady 20 1
	record 500009 new/steady 20 1
	# Reading the clock does cost more or less with the machine's load, so its rows may differ.
	assert_json '[]' '[.rows[] | select(.symbol | IN("first", "second", "changing"))]' \
		-l --significant "${SIDES[@]}"
	assert_json 3 '[.rows[] | select(.before[0] > 100)] | length' -l "${SIDES[@]}"
	record 500009 new/steady 20 3
	assert_json true '.rows[] | select(.symbol == "changing") | .percent[0] > .before_percent[0]' \
		-l --significant "${SIDES[@]}"
}

@test "the SQL views agree with pcreport" {
	need_program sqlite3
	pcrecord g++ -O2 -DTYPES=1 -c "$WORKLOADS/big.cc" 2>pcrecord.log
	local event db=pcprof_data/samples/current.db
	event=$(pcreport --format=json | jq -r '.events[0].name')
	diff <(sqlite3 "$db" "SELECT app, image, samples FROM image_samples WHERE event = '$event'" | sort) \
		<(pcreport --format=json "event:$event" | jq -r '.rows[] | "\(.app)|\(.image)|\(.samples[0])"' | sort)
	sqlite3 "$db" "SELECT app, image, symbol, samples FROM symbol_samples WHERE event = '$event'" | sort >sql.txt
	assert_at_least "$(wc -l <sql.txt)" 50
	for view in -l -d; do
		pcreport "$view" -D none --format=json "event:$event" | jq -r '.rows |
			group_by([.app, .image, .symbol])[] |
			"\(.[0].app)|\(.[0].image)|\(.[0].symbol)|\([.[].samples[0]] | add)"' | sort | diff sql.txt -
	done
}

@test "files, lines and addresses find the hot line, and the call graph its callers" {
	build_workload hot hot_line.c
	record 500009 -g ./hot 0.5
	local line
	line=$(grep -n HOT "$WORKLOADS/hot_line.c" | cut -d: -f1)
	assert_json "[\"leaf\",\"$WORKLOADS/hot_line.c\",$line]" '.rows[0] | [.symbol, .file, .line]' --lines
	assert_json "\"$WORKLOADS/hot_line.c\"" '.rows[0].file' --files mode:user
	assert_json "$line" '.rows[0].details | max_by(.samples[0]).line' -dg
	assert_contains "$(pcreport --lines --top=1)" "hot_line.c:$line "
	assert_contains "$(pcreport -lg --top=1)" "hot_line.c:$(grep -n 'void leaf' "$WORKLOADS/hot_line.c" | cut -d: -f1) "
	assert_json "\"$(printf %#x "0x$(nm hot | awk '$3 == "leaf" { print $1 }')")\"" '.rows[0].address' -lw
	assert_json '["stir","leaf"]' '.rows[0] | [.symbol, .callers[0].symbol]' -c
	assert_json '["leaf","seldom","often"]' '.rows[0] | [.symbol, .callers[].symbol]' -c --no-inline
	rm hot
	assert_json '"leaf"' '.rows[0].symbol' -c
	assert_warns "no source lines for $PWD/hot" --lines
}

@test "a debug file installed after the run names what had no name" {
	build_workload steady steady.c -Wl,--build-id=0xabcdef0123456789
	objcopy --only-keep-debug steady steady.debug
	strip steady
	record 1000003 ./steady 4 1
	assert_contains "$(pcreport -l)" "To name those of $PWD/steady,"
	install -D steady.debug debug/.build-id/ab/cdef0123456789.debug
	export PCPROF_DEBUG_DIRS=$PWD/debug
	assert_json '["first",[]]' '[.rows[0].symbol, [.warnings[] | select(contains("stripped"))]]' -l
	assert_json '"changing"' '.rows[0].symbol' -l -i changing
}

screen_shows() {
	tmux -S tmux.socket capture-pane -p >screen.txt && grep -qE "$1" screen.txt
}

@test "--watch fits a live session to the terminal, and q gives the terminal back" {
	need_program tmux
	build_workload steady steady.c
	background pcrecord -e CPU_CLOCK:1000003 ./steady 1000 1 2>pcrecord.log
	local recorder=$!
	tmux -S tmux.socket -f /dev/null new-session -d -x 60 -y 7 \
		'stty -g >before; pcreport -l --watch=0.1 since:3s; echo "status $?"; stty -g >after; read -r _' 3>&-
	stop_on_leaving "$(tmux -S tmux.socket display-message -p '#{pid}')"
	wait_until screen_shows ' first$'
	assert_contains "$(head -1 screen.txt)" "q quits"
	tmux -S tmux.socket send-keys q
	wait_until screen_shows 'status 0'
	refute_contains "$(cat screen.txt)" first
	wait_until cmp -s before after
	kill "$recorder"
	wait "$recorder" || true
}
