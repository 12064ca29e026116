#!/usr/bin/env bats
# The daemon's session at its size limit, in a reader's hands, and when its files are taken away.
# shellcheck disable=SC2016 # inner shells expand their own arguments

load ../../support/helpers
load ../../support/control

LIMIT=$((1 << 20))

setup_file() {
	build_control_workloads
}

setup() {
	need_program sqlite3
	enter_sandbox
	SESSION=$PCPROF_DIR/samples/current.db
}

teardown() {
	leave_daemon_sandbox
}

hold_transaction() {
	mkfifo queries
	exec {QUERIES}<>queries
	background sh -c 'exec sqlite3 "$0" <queries >answers' "$SESSION"
	echo 'BEGIN; SELECT count(*) FROM image_samples;' >&"$QUERIES"
	wait_until test -s answers
}

end_transaction() {
	echo 'COMMIT;' >&"$QUERIES"
}

session_bytes() {
	cat "$SESSION"* | wc -c
}

has_shrunk() {
	pcontrol --dump
	(($(stat -c %s "$SESSION") <= LIMIT * 13 / 16))
}

# Adds what it has burnt to $spent.
work_until_refused() {
	work 0.004
	spent=$((spent + DUE))
	! pcontrol --dump 2>/dev/null
}

@test "a transaction on the closed session holds up no start, dump, shutdown or --append" {
	start_daemon
	pcontrol --shutdown
	hold_transaction
	pcontrol --start
	work 0.2
	pcontrol --dump
	status_lacks 'not being stored'
	assert_near "$(worked)" "$DUE"
	pcontrol --shutdown
	pcrecord --append -d "$PCPROF_DIR" -e "$EVENT" "$BATS_FILE_TMPDIR/early"
	assert_near "$(worked)" "$DUE"
	(($(samples_in app early) > 0))
	pcreport -l >before
	end_transaction
	pcontrol --start-daemon
	pcontrol --shutdown
	assert_equal "$(echo "$SESSION"*)" "$SESSION"
	pcreport -l | diff before -
	assert_equal "$(pcreport --format=json | jq '[.rows[].samples[]] | add')" \
		"$(sqlite3 -readonly "$SESSION" 'SELECT sum(samples) FROM image_samples')"
}

@test "a reader cannot push a session past --max-size, nor cost a shutdown its samples" {
	start_daemon --max-size=$LIMIT
	hold_transaction
	spent=0
	wait_until work_until_refused
	status_has 'a program that is reading it'
	assert_between "$(session_bytes)" $((LIMIT * 3 / 4)) $((LIMIT * 9 / 8))
	before=$(worked)
	work 0.3
	pcontrol --shutdown
	assert_near $(($(worked) - before)) "$DUE"
}

@test "a session that is moved away keeps its samples, and a new one begins" {
	start_daemon
	work 0.1
	pcontrol --dump
	committed=$(worked)
	mv "$SESSION" kept.db
	work 0.2
	pcontrol --shutdown
	assert_equal "$(worked session:kept.db)" "$committed"
	assert_near "$(worked)" "$DUE"
}

@test "removing the log loses nothing and stops nothing" {
	start_daemon
	work 0.2
	pcontrol --dump
	committed=$(worked)
	rm "$SESSION-wal"
	work 0.1
	pcontrol --dump
	assert_near $(($(worked) - committed)) "$DUE"
	assert_equal "$(sqlite3 -readonly "$SESSION" 'PRAGMA integrity_check')" ok
}

@test "a session that is put in the live one's place is added to, and not corrupted" {
	pcrecord -d other -e "$EVENT" "$BATS_FILE_TMPDIR/early"
	early=$(samples_in app early --session-dir=other)
	start_daemon
	pcontrol --stop
	mv other/samples/current.db "$SESSION"
	pcontrol --start
	work 0.1
	pcontrol --shutdown
	assert_equal "$(sqlite3 -readonly "$SESSION" 'PRAGMA integrity_check')" ok
	assert_equal "$(samples_in app early)" "$early"
	assert_near "$(worked)" "$DUE"
}

@test "times of day on both sides of the present select a live session, and its timeline adds up" {
	start_daemon
	work 0.1
	pcontrol --stop
	range=("since:$(date -d '-10 minutes' +%R)" "until:$(date -d '10 minutes' +%R)")
	assert_near "$(worked "${range[@]}")" "$DUE"
	assert_equal "$(pcreport --timeline --format=json "${range[@]}" | jq '[.rows[].samples[0]] | add')" \
		"$(sqlite3 -readonly "$SESSION" 'SELECT sum(samples) FROM image_samples')"
}

@test "a daemon brings a session down to --max-size, keeps the newest, and reports say so" {
	mkdir -p "${SESSION%/*}"
	feed-collector "$SESSION" 6000 1 5000 4 50 20 >/dev/null
	(($(session_bytes) > LIMIT))
	start_daemon --max-size=$LIMIT
	work 0.1
	wait_until has_shrunk
	assert_between "$(session_bytes)" $((LIMIT / 2)) $LIMIT
	assert_contains "$(pcreport 2>&1)" 'reached its size limit'
	assert_near "$(worked count:$((PERIOD_US * 1000)) 2>/dev/null)" "$DUE"
	# A running daemon may drop more slices between the two readings.
	pcontrol --shutdown
	assert_equal "$(pcreport --format=json 2>/dev/null | jq '[.rows[].samples[]] | add')" \
		"$(sqlite3 -readonly "$SESSION" 'SELECT sum(samples) FROM image_samples')"
}

@test "after --max-size has dropped slices, pcrecord counts the samples that are left" {
	build_workload wandering wandering.c -O0
	run -0 pcrecord -g --unwind=fp -e CPU_CLOCK:100000 --max-size=$LIMIT --repeat=4 ./wandering
	assert_contains "$output" 'samples were dropped'
	assert_contains "$output" "Took $(pcreport --format=json 2>/dev/null | jq '.events[0].samples') samples"
}

@test "after --max-size has dropped slices, lock rates are over the time that is left" {
	awk 'BEGIN {
		print "run started=" (start = systime() - 12)
		print "property key=locks.sampling value=1,0,1"
		for (second = 1; second <= 12; second++) {
			print "slice start=" start + second - 1 " end=" start + second
			print "property key=locks.active_ns value=" second "000000000"
			print "lock name=hot type=0 contentions_sampled=233 contentions=233 wait_ns=1000"
			for (i = 0; i < 15000; i++)
				printf "count offset=%d samples=%d\n", rand() * 2e9, 1 + rand() * 1e6
		}
	}' | make-session "$SESSION" $LIMIT
	read -r contentions rate < <(pcreport --locks 2>/dev/null | awk '$NF == "hot" { print $3, $4 }')
	assert_between "$contentions" 233 $((11 * 233))
	assert_equal "$rate" 233.0
}

@test "a damaged session stops a start, which says how to set it aside, and that works" {
	start_daemon
	work 0.1
	pcontrol --shutdown
	dd if=/dev/zero of="$SESSION" bs=100 seek=1 count=40 conv=notrunc status=none
	run -1 pcontrol --start
	assert_contains "$output" "--save=NAME"
	pcontrol --save=damaged
	pcontrol --start
	work 0.2
	pcontrol --shutdown
	assert_near "$(worked)" "$DUE"
}
