#!/usr/bin/env bats
# Profile specifications: which sessions, which samples, and when.
# shellcheck disable=SC2154 # bats sets stderr

load ../../support/report

# Counts are powers of two, so a total tells exactly which were selected.
mixed_session() {
	session <<-END
		run host=web1 separate=library,thread,cpu
		event name=CPU_CLK_UNHALTED count=100003
		event name=CACHE count=5000 mask=2
		count app=$PWD/bin/server symbol=f pid=10 tid=10 cpu=0 samples=1
		count app=$PWD/bin/server image=/lib/libc.so.6 symbol=g pid=10 tid=11 cpu=1 samples=2
		count app=$PWD/bin/server image=vmlinux symbol=k pid=10 tid=11 cpu=1 samples=4
		count app=/bin/a,b image=/lib/libc.so.6 symbol=g pid=20 tid=20 cpu=2 samples=8
		count app=/bin/a,b image=[vdso] symbol=now pid=20 tid=20 cpu=2 samples=16
		count app=/bin/a,b symbol=f pid=20 tid=20 cpu=2 event=1 samples=32
		run host=db1 separate=none
		event name=CPU_CLK_UNHALTED count=100003
		count app=/opt/server image=/lib/libc.so.6 symbol=g pid=30 samples=64
		count app=/opt/server symbol=f pid=30 samples=128
	END
}

# Ten seconds from 2023-11-14T22:13:20Z, with 2 to the power of N samples in second N.
timed_session() {
	local second
	for second in {0..9}; do
		echo "slice"
		echo "count app=/bin/app$((second / 5)) symbol=f$((second % 2)) samples=$((1 << second))"
	done | session
}

@test "a report by image gives time to source files as a report by function does" {
	session <<-END
		run separate=none
		image path=/a.py kind=source identity=python
		image path=/b.py kind=source identity=python
		image path=[truncated] kind=source identity=python
		count app=/bin/python symbol=loop stack=main;/a.py!f samples=1
		count app=/bin/python symbol=loop stack=main;/a.py!f;loop;/b.py!g samples=2
		count app=/bin/python symbol=add stack=main;/a.py!f;loop;call samples=4
		count app=/bin/python symbol=add stack=main;/a.py!f;loop;/b.py!g;loop samples=8
		count app=/bin/python symbol=loop stack=main;/a.py!f;loop;[truncated]!gap samples=16
		count app=/bin/python symbol=main samples=32
	END
	local images='[.rows | group_by(.image)[] | {(.[0].image): map(.samples[0]) | add}] | add'
	for view in -t0 -l; do
		assert_json '{"/bin/python":63}' "$images" --frames=native "$view"
		assert_json '{"/a.py":1,"/b.py":2,"/bin/python":60}' "$images" "$view"
		assert_json '{"/a.py":5,"/b.py":10,"/bin/python":48}' "$images" --frames=source "$view"
	done
}

@test "images are chosen by path, link, name, glob or \$PATH" {
	mixed_session
	assert_total 223
	assert_total 131 server
	assert_total 3 "$PWD/bin/server"
	mkdir bin
	assert_total 3 bin/server
	install /dev/null bin/server
	ln -s bin/server link
	ln -s server bin/alias
	assert_total 3 ./link
	PATH=$PWD/bin:$PATH assert_total 3 alias
	assert_total 74 'libc*'
	assert_total 128 '/op*er'
	assert_total 3 'bin/s*'
	assert_total 16 '[vdso]'
	assert_total 24 'a\,b'
	assert_total 132 /opt/server,vmlinux
	assert_total 64 image:libc.so.6
	assert_total 2 image:server lib-image:libc.so.6
	assert_total 28 image-exclude:server,/lib/nothing host:web1
}

@test "event:, count:, unit-mask:, cpu:, tgid:, tid:, mode: and host:" {
	mixed_session
	assert_json '[["CPU_CLK_UNHALTED",223],["CACHE",32]]' '[.events[] | [.name, .samples]]'
	assert_json '["CPU_CLK_UNHALTED"]' '[.events[].name]' host:db1
	assert_total 32 event:cache
	assert_total 223 event:cycles
	assert_total 32 count:5000
	assert_total 32 unit-mask:0x2
	assert_total 7 cpu:0-1
	assert_total 199 tgid:10,30
	assert_total 6 tid:11
	assert_total 4 mode:kernel
	assert_total 3 mode:user tgid:10
	assert_total 31 'host:WEB*'
}

@test "events that differ in mask are columns until merged" {
	printf 'event name=E mask=%s\n' 1 2 >description
	printf 'count event=%s samples=3\n' 0 1 >>description
	session <description
	assert_json '[3,3]' '.rows[0].samples'
	assert_json '[6]' '.rows[0].samples' -m unitmask
}

@test "a specification that matches nothing says what there is" {
	mixed_session
	assert_refused "profile specification too strict" sever
	assert_contains "$stderr" "the nearest: $PWD/bin/server"
	assert_refused "event:CACHE count:5000" event:nothing
	assert_refused "hosts: " host:mail
	assert_refused "No sample fits all of: cpu:0 mode:kernel" cpu:0 mode:kernel
	assert_refused "whole names" -l -i nothing
	assert_warns "no image matches nothing" server,nothing
	echo "count symbol=f" | session flat
	assert_refused "--separate=cpu" session:flat cpu:0
	assert_refused "--separate=thread" session:flat tid:100
}

@test "a malformed specification is refused" {
	assert_refused "did you mean session:" sesion:a
	assert_refused "did you mean tgid:" pid:1
	assert_refused "the terms are" colour:red
	assert_refused "a name is missing" image:
	assert_refused "not a whole number" cpu:x
	assert_refused "mode:user or mode:kernel" mode:both
	assert_refused "not a time" since:yesterday
	assert_refused "not a time" until:2023-02-30
	assert_refused "not earlier" since:5m until:10m
	assert_refused "a brace is missing" '{' a '}'
	assert_refused "spaces around" '{a}' '{b}'
	assert_refused "misplaced" '{' '}' '{' '}' '{' '}'
}

@test "asking for a mode that was not sampled says so" {
	printf '%s\n' 'event name=CPU_CLOCK kernel=0' 'count samples=1' | session
	assert_refused "Kernel code was not sampled" mode:kernel
	printf '%s\n' 'event name=CPU_CLOCK user=0' 'count samples=1 mode=kernel' | session other
	assert_refused "User code was not sampled" session:other mode:user
}

@test "sessions are found by name, glob and path, and add up" {
	echo "count samples=1" | session
	echo "count samples=2" | session run1
	echo "count samples=4" | session run2
	echo "count samples=8" | make-session elsewhere/samples/current.db
	cp elsewhere/samples/current.db copy.db
	assert_total 6 session:run1,run2
	assert_total 5 'session:*' session-exclude:run1
	assert_total 8 --session-dir=elsewhere
	assert_total 8 session:./elsewhere
	assert_total 8 copy.db
	assert_total 10 session:copy.db,run1
	assert_total 8 session:copy.db,elsewhere/samples/current.db
	assert_warns "Read the session copy.db" -V copy.db
	assert_refused "holds session:current session:run1 session:run2" session:run3
	assert_refused "cannot read the session none.db" session:none.db
	assert_refused "leaves no session" session-exclude:current
	echo "count samples=16" | make-session tree/var/lib/pcprof/samples/current.db
	assert_total 16 archive:tree
	assert_refused "pcarchive" archive:elsewhere
}

@test "of ./pcprof_data and the setup's directory, the one written last is used and named" {
	assert_refused "Record with 'pcrecord COMMAND'"
	echo "count samples=1" | make-session setup/samples/current.db
	mkdir -p "$PCPROF_DIR"
	echo "SESSION_DIR=$PWD/setup" >"$PCPROF_DIR/daemonrc"
	assert_total 1
	echo "count samples=2" | make-session pcprof_data/samples/current.db
	touch -d '1 hour ago' setup/samples/*
	assert_total 2
	assert_heading "Session: ./pcprof_data/samples/current.db"
	touch -d '2 hours ago' pcprof_data/samples/*
	assert_total 1
	assert_warns "Session: $PWD/setup/samples/current.db" --format=csv
	rm "$PCPROF_DIR/daemonrc"
}

@test "an empty, damaged or forbidden session is explained" {
	echo 'warning text="nothing ran"' | session
	assert_refused "No sample found"
	assert_contains "$stderr" "nothing ran"
	echo "not a database" >junk.db
	assert_refused "junk.db" junk.db
	need_root
	open_to_nobody
	chmod 700 "$PCPROF_DIR/samples"
	run -1 as_nobody pcreport
	assert_contains "$output" "Permission denied"
}

@test "since: and until: take offsets, durations and ISO 8601, and the range is stated" {
	timed_session
	assert_total 12 since:+2s until:+4s
	assert_total 768 since:2023-11-14T22:13:28Z
	assert_total 768 since:2023-11-14T23:13:28+01:00
	TZ=EST5 assert_total 3 'until:2023-11-14 17:13:22'
	assert_total 3 until:20231114T221322Z
	assert_total 1 until:@1700000001
	assert_total 1023 since:2023-11-14 until:5m
	assert_contains "$(pcreport since:+2.5s until:+3.5s)" \
		"Covering 2023-11-14T22:13:22+0000 to 2023-11-14T22:13:24+0000 (2s)"
	assert_warns "Covering 2023-11-14T22:13:22" --format=csv since:+2s
	assert_refused "The session runs from 2023-11-14T22:13:20" since:5m
	local now=$EPOCHSECONDS
	printf 'slice start=%s end=%s\ncount samples=%s\n' $((now - 900)) $((now - 899)) 1 \
		$((now - 60)) $((now - 59)) 2 | session recent
	assert_total 2 session:recent since:5m
	assert_total 2 session:recent "since:$(date -d @$((now - 300)) +%H:%M)"
}

@test "the timeline draws each interval with its top application" {
	timed_session
	printf 'run\nslice start=1700000100 end=1700000110\ncount samples=1280\ncount image=vmlinux samples=640\n' | session
	assert_report --timeline since:+7s <<'END'
Covering 2023-11-14T22:13:27+0000 to 2023-11-14T22:15:10+0000 (1m43s)
start                length    samples  load: # user, + kernel          top application
2023-11-14 22:13:27  1s            128  ########                        100% app1
2023-11-14 22:13:28  1s            256  ###############                 100% app1
2023-11-14 22:13:29  1s            512  ##############################  100% app1
2023-11-14 22:15:00  10s          1920  #######++++                      67% app
END
	assert_json '[[1700000000,1700000005,31],[1700000005,1700000010,992],[1700000100,1700000110,1920]]' \
		'[.rows[] | [.start, .end, .samples[0]]]' --timeline=5s
	assert_json 3 '.rows | length' --timeline 5s -V all
	assert_total 682 --timeline -i f1
	assert_total 31 --timeline app0
}

@test "a long timeline fits a screen and keeps its total" {
	for _ in {1..200}; do
		printf 'slice\ncount samples=3\n'
	done >description
	session <description
	assert_between "$(pcreport --timeline -n | wc -l)" 2 60
	assert_equal "$(pcreport --timeline -n | awk '{ sum += $4 } END { print sum }')" 600
}

@test "--watch waits for a session, and follows it" {
	background pcreport --watch=0.05 -ln >frames.txt 2>&1
	local watcher=$!
	wait_until grep -q "No sample found" frames.txt
	echo "count symbol=first" | session
	wait_until grep -q "100.000  first" frames.txt
	echo "count symbol=second app=/bin/other" | session
	wait_until grep -q "50.0000 .* second" frames.txt
	kill "$watcher"
	wait "$watcher"
}

@test "a time range names every function when it reaches most of a large session's symbols" {
	awk 'BEGIN { for (i = 0; i < 9000; i++)
		printf "count image=/lib/l%d.so symbol=f%d samples=%d\n", i % 5, i, i % 7 + 1 }' | session
	pcreport -l --format=json since:+0s | jq -c '[.rows[] | [.symbol, .image, .samples]]' >ranged
	assert_equal "$(jq length ranged)" 9000
	assert_equal "$(<ranged)" "$(pcreport -l --format=json | jq -c '[.rows[] | [.symbol, .image, .samples]]')"
}
