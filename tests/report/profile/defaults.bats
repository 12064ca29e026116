#!/usr/bin/env bats
# What a report must get right with no options.

load ../../support/report

@test "a recording made while another collector runs is the one reported, and the reverse" {
	background pcrecord --session-dir="$PCPROF_DIR" -e CPU_CLOCK:1000003 sh -c 'while :; do :; done' 2>log
	wait_until pcreport
	echo "count samples=7" | make-session pcprof_data/samples/current.db
	touch "$PCPROF_DIR"/samples/current.db
	assert_total 7
	assert_heading "Session: ./pcprof_data/samples/current.db"
	touch -d '1 hour ago' pcprof_data/samples/*
	assert_contains "$(pcreport)" "Session: $PCPROF_DIR/samples/current.db"
}

@test "the first event is where the samples are" {
	printf '%s\n' 'event name=dummy' 'event name=faults' 'count event=1 samples=3' | session empty
	assert_json '["faults","dummy"]' '[.events[].name]' session:empty
	printf '%s\n' 'event name=cpu_atom/cycles/' 'event name=cpu_core/cycles/' 'event name=faults' \
		'count event=0 samples=1' 'count event=1 samples=9' 'count event=2 samples=50' | session
	assert_json '[9,1,50]' '.rows[0].samples'
}

@test "exports weigh by period where periods vary" {
	printf '%s\n' 'event name=cycles frequency=1' 'count app=/a symbol=f samples=9 period=100' \
		'count app=/a symbol=g samples=1 period=300' | session
	assert_equal "$(pcreport --format=folded 2>&1)" $'a;f 100\na;g 300'
	assert_contains "$(pcreport --format=callgrind)" "summary: 400"
	assert_heading "<count>300</count>" -X
}

@test "a timer in place of counters, and unsampled time, are no cause for a warning" {
	session <<-'E'
		run depth=8 separate=library
		warning text="cycles is not available: this machine has no hardware counters (virtual machines seldom do). Using CPU_CLOCK, a timer"
		image path=[unsampled] kind=unknown
		count app=/a symbol=f stack=main samples=1
		count app=/a image=[unsampled] offset=0 samples=9
	E
	assert_heading "no hardware counters" -l
	assert_heading "100.0% of stacks are whole" -c
	assert_equal "$(pcreport --format=folded 2>&1)" $'a;[unsampled] 9\na;main;f 1'
}

@test "more binaries than descriptors lose no lines" {
	local i
	echo 'int main(void) { return 0; }' >tiny.c
	gcc -g -no-pie -Wl,--build-id=0x0123456789abcdef -o tiny tiny.c
	for i in {1..100}; do
		ln tiny "tiny$i"
		echo "image path=$PWD/tiny$i identity=0123456789abcdef names=none"
		echo "count app=$PWD/tiny$i offset=$((0x$(nm tiny | awk '$3 == "main" { print $1 }') & 0xffff))"
	done | session
	ulimit -n 64
	assert_json 100 '[.rows[] | select(.line == 1 and .symbol == "main")] | length' --lines
	assert_equal "$(pcannotate -s | grep -cE '^ +100 +100.000 *:int main')" 1
	pcarchive -o archive
	assert_equal "$(find archive -name 'tiny*' | wc -l)" 100
}

@test "-o keeps the old file after a failure, and its links and mode after a success" {
	echo "count samples=7" | session
	echo good >out
	chmod 640 out
	run -1 pcreport --locks -o out
	run -1 bash -c 'trap "" XFSZ; ulimit -f 64; pcreport --format=html -o out'
	run ! pccount -f out ./no-such-command
	assert_equal "$(cat out)" good
	ln -s out link
	pcreport -o link
	assert_equal "$(stat -c '%F %a' link out)" $'symbolic link 777\nregular file 640'
	ln out twin
	pcreport -l -o out
	assert_equal "$(cat twin)" "$(pcreport -l)"
	echo first >log
	pcreport -o /dev/stdout >>log
	assert_equal "$(cat log)" "first"$'\n'"$(pcreport -o /dev/stdout | cat)"
}

@test "-o on a full disk keeps the old file, and leaves nothing beside it" {
	need_root
	unshare --mount true || skip 'cannot mount a tmpfs'
	echo "count samples=7" | session
	mkdir small
	# shellcheck disable=SC2016 # the inner shell expands its own words
	run -0 unshare --mount sh -c 'mount -t tmpfs -o size=16k none small && cd small || exit
		for name in plain linked; do echo good >$name; done
		ln linked twin
		for name in plain linked new; do pcreport --format=html -o $name; echo "status $?"; done
		echo files: * $(cat *) $(ls -A | wc -l)'
	assert_equal "$(grep -c 'No space left' <<<"$output") $(grep -c 'status 1' <<<"$output")" "3 3"
	assert_equal "${lines[-1]}" "files: linked plain twin good good good 3"
}
