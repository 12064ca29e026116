#!/usr/bin/env bats
# The formats that have a time axis, on exact sessions. readers.conda.bats has their real readers.
# shellcheck disable=SC2154,SC2119,SC2120 # bats sets stderr; the filters are optional

load ../../../support/helpers
load ../../../support/timed_sessions

setup() {
	enter_sandbox
}

# Each prints "THREAD MILLISECONDS" for every sample.
firefox_times() {
	pcreport --format=firefox "$@" | jq -r '.threads[] | "\(.tid) \(.samples.data[][1])"'
}

speedscope_times() {
	pcreport --format=speedscope "$@" | jq -r '.profiles[] | . as $p |
		foreach range(.samples | length) as $i (0; . + $p.weights[$i];
			select($p.samples[$i] != []) |
			"\($p.name | capture("/(?<tid>[0-9]+)").tid) \((. - $p.weights[$i]) / 1e6)")'
}

perf_script_times() {
	pcreport --format=perf-script "$@" | sed -nE 's|^[^#\t].* [0-9]+/([0-9]+) .* ([0-9.]+): .*|\1 \2|p' |
		awk '{ print $1, $2 * 1000 }'
}

@test "every sample keeps its thread and its millisecond, under filters too" {
	make_timed_session
	for format in firefox speedscope perf_script; do
		assert_equal "$("${format}_times")" \
			"$(seq -f '7 %g' 100 199; seq -f '8 %g' 500 649; seq -f '8 %g' 800 849)"
		assert_equal "$("${format}_times" 'thread:io*' since:+0.6s until:+0.81s)" \
			"$(seq -f '8 %g' 600 649; seq -f '8 %g' 800 809)"
	done
	# Anything but null says when the process or thread ended.
	assert_equal "$(pcreport --format=firefox |
		jq -c '[.meta.shutdownTime, .threads[].unregisterTime]')" '[null,null,null]'
}

@test "coarse samples stand at the start of their slice, and the file and the user are told" {
	make_coarse_session
	assert_equal "$(firefox_times | uniq -c | xargs)" '30 0 0 20 0 1000'
	assert_equal "$(perf_script_times | uniq -c | xargs)" '30 0 0 20 0 1000'
	for format in firefox speedscope perf-script; do
		run -0 --separate-stderr pcreport --format=$format
		assert_contains "$stderr" '50 of 50 samples have no time of their own'
		[[ $output == *'coarse times'* || $output == *'no time of their own'* ]]
	done
	assert_equal "$(pcreport --format=firefox | jq -c '[.threads[0].markers.data[][1:3]]')" \
		'[[0,1000],[1000,2000]]'
}

@test "only a timer's periods are taken for nanoseconds" {
	local event
	for event in TASK_CLOCK cpu-clock:pppH cpu-clock/period=5/ syscalls:sys_enter_clock_gettime UNC_CLOCKTICKS; do
		printf '%s\n' run "event name=$event count=5" 'count app=/bin/a at=0.1' | make-session "./${event//\//}.db"
		pcreport --format=speedscope "session:./${event//\//}.db" | jq -r '.profiles[0].unit'
	done >units
	assert_equal "$(xargs <units)" 'nanoseconds nanoseconds nanoseconds none none'
}

@test "a wait covers its length, under its state" {
	make-session "$PCPROF_DIR/samples/current.db" <<-E
		run depth=8
		event name=WALL_CLOCK count=1000000
		count app=/bin/a pid=7 tid=7 state=io symbol=read stack=main at=0.2 length=0.1 samples=100
	E
	assert_equal "$(firefox_times)" "$(seq -f '7 %g' 200 299)"
	assert_equal "$(pcreport --format=speedscope |
		jq -c '[.profiles[0].weights, [.shared.frames[].name]]')" \
		'[[200000000,100000000],["main","read","[io]"]]'
}

@test "a renamed thread is one thread, and a reused tid is two" {
	make-session "$PCPROF_DIR/samples/current.db" <<-E
		count app=/bin/a pid=7 tid=8 thread=a symbol=f at=0.1
		count app=/bin/a pid=7 tid=8 thread=worker symbol=f at=0.2
		count app=/bin/a pid=7 tid=8 thread_birth=1 thread=successor symbol=f at=0.3
	E
	assert_equal "$(pcreport --format=firefox | jq -r '.threads[].name' | xargs)" 'worker successor'
}

@test "a format that holds one event says which, and perf-script holds both" {
	make-session "$PCPROF_DIR/samples/current.db" <<-E
		event name=CYCLES
		event name=INSTRUCTIONS
		count app=/bin/a pid=7 tid=7 symbol=f at=0.1 samples=3
		count app=/bin/a pid=7 tid=7 symbol=f at=0.2 samples=2 event=1
	E
	run -0 --separate-stderr firefox_times
	assert_equal "${#lines[@]}" 3
	assert_contains "$stderr" 'add event:INSTRUCTIONS'
	assert_equal "$(firefox_times event:INSTRUCTIONS | xargs)" '7 200 7 200'
	assert_equal "$(perf_script_times | wc -l)" 5
}

@test "any bytes in names stay text" {
	make_hostile_threads
	for format in firefox speedscope perf-script; do
		pcreport --format=$format -o $format
		iconv -f UTF-8 -t UTF-8 $format >/dev/null
		run -1 grep -P '[\x00-\x08\x0b-\x1f]' $format
	done
	assert_equal "$(jq -r '.threads[2].name' firefox)" '\x0a\x1b[31m\xff'
	assert_equal "$(jq -r '.shared.frames[2].name' speedscope)" "</script>\"\\"
	assert_equal "$(grep -c '^$' perf-script)" 7
	assert_equal "$(perf_script_times | uniq -c | xargs)" '1 7 100 2 8 200 4 9 300'
}

@test "more samples than a viewer can load are refused, with the remedy" {
	make-session "$PCPROF_DIR/samples/current.db" <<<'count app=/bin/a symbol=f samples=10000001'
	run -1 pcreport --format=firefox
	assert_contains "$output" 'choose fewer with since:'
	pcreport --format=speedscope | jq -e '.profiles | length == 1'
}
