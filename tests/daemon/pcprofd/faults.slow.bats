#!/usr/bin/env bats
# The daemon and pcrecord when things go wrong around them.
# shellcheck disable=SC2154,SC2016 # bats sets stderr; inner shells expand their own arguments

load ../../support/helpers
load ../../support/control

setup_file() {
	build_control_workloads
}

setup() {
	enter_sandbox
	SESSION=$PCPROF_DIR/samples/current.db
}

teardown() {
	local status=0
	leave_daemon_sandbox || status=$?
	! mountpoint -q small || umount -l small
	return "$status"
}

has_worked() {
	(($(worked 2>/dev/null) + 0 >= $1))
}

mount_small_disk() {
	need_root
	mkdir small
	mount -t tmpfs -o size=2m none small || skip 'cannot mount a tmpfs'
}

fill_disk() {
	! cat /dev/zero >>small/filler 2>/dev/null
}

# The log's own blocks may hold a few more commits.
work_until_full() {
	work 0.01
	spent=$((spent + DUE))
	! pcontrol --dump 2>/dev/null
}

# remove_home PID: the daemon would race with rm to make the directory anew.
remove_home() {
	kill -STOP "$1"
	wait_until rm -rf "$PCPROF_DIR"
	kill -CONT "$1"
}

# total_of EVENT [PCREPORT ARGUMENTS...]: the nanoseconds in all rows.
total_of() {
	pcreport --format=json event:"$1" "${@:2}" 2>warnings | jq '[.rows[].amount[0]] | add'
}

@test "kill -9 of any of its processes, many times, leaves a sound session and a clean restart" {
	need_program sqlite3
	start_daemon --wall
	RANDOM=1
	kept=0
	for ((round = 0; round < ${PCPROF_KILLS:-80}; round++)); do
		pid=$(<"$PCPROF_DIR/lock")
		work 0.002
		((round % 2)) || pcontrol --dump
		mapfile -t victims < <(echo "$pid"; pgrep -P "$pid")
		victim=${victims[RANDOM % 3 ? 0 : RANDOM % ${#victims[@]}]}
		# The daemon commits and names samples while the kill is on its way.
		pcontrol --dump &>/dev/null 3>&- &
		sleep "0.00$((RANDOM % 10))$((RANDOM % 10))"
		kill -KILL "$victim" || [[ $victim != "$pid" ]]
		wait $! || true
		assert_equal "$(sqlite3 -readonly -cmd '.timeout 60000' "$SESSION" 'PRAGMA integrity_check')" ok
		now=$(total_of CPU_CLOCK)
		((now >= kept))
		kept=$now
		pcontrol --start >/dev/null
		[[ $victim == "$pid" ]] || assert_equal "$(daemon_pid)" "$pid"
	done
	assert_contains "$(<warnings)" clean
	refute_contains "$(<warnings)" damaged
	before=$(worked event:CPU_CLOCK)
	work 0.1
	pcontrol --shutdown
	assert_near $(($(worked event:CPU_CLOCK) - before)) "$DUE"
	assert_equal "$(total_of CPU_CLOCK thread:on_demand since:+0.001s)" "$(total_of CPU_CLOCK)"
	assert_equal "$(total_of WALL_CLOCK --idle --by=state)" "$(sqlite3 -readonly "$SESSION" \
		"SELECT sum(amount) FROM time_samples WHERE event = 'WALL_CLOCK'")"
	refute_contains "$(<warnings)" damaged
}

@test "a killed daemon or recorder lacks at most its last two seconds" {
	start_daemon
	background pcrecord -d recorded -e "$EVENT" -p "$WORKER" 2>said
	recorder=$!
	wait_until grep -qs 'Profiler started' said
	work 0.2
	# These two seconds are the promise under test.
	sleep 2
	kill -KILL "$(daemon_pid)" "$recorder"
	assert_near "$(worked)" "$DUE"
	assert_near "$(worked --session-dir=recorded)" "$DUE"
	run -0 --separate-stderr pcontrol --status
	assert_equal "${lines[0]}|$stderr" 'Daemon not running|Detected stale lock file. Removing.'
	pcrecord -d recorded "$BATS_FILE_TMPDIR/early"
	assert_near "$(worked --session-dir=recorded session:previous)" "$DUE"
}

@test "on a full disk --status says so, nothing is lost, and collection resumes" {
	mount_small_disk
	start_daemon --setup --session-dir=small
	work 0.1
	pcontrol --dump
	committed=$(worked)
	fill_disk
	spent=0
	wait_until work_until_full
	wait_until status_has 'Samples are not being stored'
	status_has 'No space left'
	has_worked "$committed"
	work 0.1
	rm small/filler
	wait_until status_lacks 'not being stored'
	pcontrol --shutdown
	assert_near $(($(worked) - committed)) $((spent + DUE))
}

@test "a full disk neither keeps the daemon alive nor costs pcrecord its last session" {
	mount_small_disk
	pcrecord -d small/recorded -e "$EVENT" "$BATS_FILE_TMPDIR/early"
	before=$(pcreport -l --session-dir=small/recorded)
	start_daemon --setup --session-dir=small
	pid=$(daemon_pid)
	fill_disk
	wait_until work_until_full
	run pcontrol --shutdown
	wait_until has_ended "$pid"
	fill_disk
	run -1 pcrecord -d small/recorded touch ran
	[[ ! -e ran ]]
	assert_equal "$(pcreport -l --session-dir=small/recorded)" "$before"
}

@test "a reader that holds the database stalls neither collection, a save nor a shutdown" {
	need_program sqlite3
	start_daemon
	pcontrol --dump
	mkfifo queries
	exec {queries}<>queries
	background sh -c 'exec sqlite3 "$0" <queries >answers' "$SESSION"
	echo 'BEGIN; SELECT count(*) FROM image_samples;' >&"$queries"
	wait_until test -s answers
	work 0.1
	wait_until has_worked $((DUE * 7 / 10))
	pcontrol --save=held
	assert_near "$(worked session:held)" "$DUE"
	work 0.05
	pcontrol --shutdown
	assert_near "$(worked)" "$DUE"
}

@test "a daemon stopped under load accounts for every sample" {
	start_daemon --cpu-buffer-size=256
	pid=$(daemon_pid)
	# On one CPU it has only one ring to fill.
	taskset -pc "$(ps -o psr= -p "$WORKER" | tr -d ' ')" "$WORKER"
	kill -STOP "$pid"
	work 1.5
	run -1 pcontrol --stop
	assert_contains "$output" "kill -CONT $pid"
	kill -CONT "$pid"
	status_has 'Daemon running'
	pcontrol --shutdown
	read -r kept lost < <(pcreport --format=json | jq -r '.events[0] | "\(.samples) \(.lost)"')
	((lost > DUE / 4))
	assert_near $((kept + lost)) "$DUE"
	assert_contains "$(pcreport 2>&1 >/dev/null)" lost
}

@test "racing commands start one daemon, lose no setting and fail in no new way" {
	start_worker
	pcontrol --event="$EVENT" --pid="$WORKER"
	racers=()
	for option in --start --start --start-daemon --start --group="$(id -g)" --max-size=9M -pcpu; do
		pcontrol "$option" >>said 3>&- &
		racers+=($!)
	done
	for racer in "${racers[@]}"; do wait "$racer"; done
	assert_equal "$(grep -c 'Daemon started' said)" 1
	assert_equal "$(grep -cE '^(GROUP=|MAX_SIZE=9437184|SEPARATE_CPU=1)' "$PCPROF_DIR/daemonrc")" 3

	racers=()
	for round in {1..8}; do
		for option in --start --stop --reset --shutdown --status --save="s$round" --start-daemon; do
			pcontrol "$option" >/dev/null 3>&- &
			racers+=($!)
		done
	done
	for racer in "${racers[@]}"; do wait "$racer"; done
	pcontrol --shutdown
	run -1 pgrep -f "pcprofd --session-dir=$PCPROF_DIR"
}

@test "with its directory removed, the daemon starts afresh, and can be stopped" {
	start_daemon
	pid=$(daemon_pid)
	stop_on_leaving "$pid"
	remove_home "$pid"
	status_has "Daemon running: pid $pid"
	wait_until grep -qs 'was removed while in use' "$PCPROF_DIR/samples/pcprofd.log"
	work 0.1
	pcontrol --dump
	assert_near "$(worked)" "$DUE"
	assert_equal "$(<"$PCPROF_DIR/lock")" "$pid"
	cat "$PCPROF_DIR"/perf/{all,0,reset}
	remove_home "$pid"
	assert_contains "$(pcontrol --shutdown)" 'Killing daemon.'
	has_ended "$pid"
}

@test "planted links are never written through" {
	start_worker
	pcontrol --setup --pid="$WORKER" --session-dir=trap
	mkdir outside
	echo precious >outside/file
	before=$(ls -ld outside; ls -lA --full-time outside; cat outside/file)
	for name in lock control perf samples samples/{pcprofd.log,current.db{,-wal,-shm,-journal}}; do
		for link in "ln -s $PWD/outside/file" "ln -s $PWD/outside/new" "ln -s $PWD/outside" \
			'ln outside/file'; do
			mkdir -p "$(dirname "trap/$name")"
			$link "trap/$name"
			for command in 'pcontrol --start' 'pcontrol --shutdown' 'pcrecord --append -d trap true' \
				'pcontrol --reset'; do
				run $command
				((status <= 1))
			done
			rm -r trap
			assert_equal "$name $(ls -ld outside; ls -lA --full-time outside; cat outside/file)" \
				"$name $before"
		done
	done
}

@test "a stale lock never gets a stranger signalled" {
	start_worker
	pcontrol --pid="$WORKER"
	for action in --shutdown --stop --reset --deinit --start; do
		echo "$WORKER" >"$PCPROF_DIR/lock"
		run -0 --separate-stderr pcontrol "$action"
		assert_contains "$stderr" 'Detected stale lock file. Removing.'
		work 0
	done
	echo "$WORKER" >"$PCPROF_DIR/lock"
	pcontrol --shutdown
	work 0
}

@test "another user may ask for the status and a dump, and can do and read nothing else" {
	need_root
	open_to_nobody
	start_daemon
	work 0.05
	assert_contains "$(as_nobody pcontrol --status)" 'Daemon running'
	as_nobody pcontrol --dump
	for option in --stop --shutdown --reset --save=x --start --lock-sample=1,0,9 --callgraph=1; do
		run -1 as_nobody pcontrol "$option"
		assert_contains "$output" sudo
	done
	status_has 'Daemon running'
	run -1 as_nobody pcreport
	run ! as_nobody cat "$SESSION-wal"
	run ! as_nobody cat "$PCPROF_DIR/samples/pcprofd.log"
	pcontrol --shutdown
	run -1 as_nobody pcreport
	run -1 as_nobody pcontrol --reset
	assert_near "$(worked)" "$DUE"
}

@test "clients that say nothing, or nonsense, hold nobody up" {
	need_program python3
	start_daemon
	cd "$PCPROF_DIR"
	python3 -c 'import socket, subprocess
clients = [socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET) for _ in range(100)]
for client in clients:
    client.connect("control")
for client, text in zip(clients[::-1], [b"\0\xff", b"COMMAND=save", b"COMMAND=?", b"x" * 99999]):
    client.send(text)
subprocess.run(["pcontrol", "--stop"], check=True, timeout=60)'
	status_has 'Daemon paused'
}

# reads_live_and_closed: nobody can read the session that the daemon has just begun.
reads_live_and_closed() {
	work 0.05
	pcontrol --dump
	assert_contains "$(as_nobody pcreport -l)" ' work'
	as_nobody cat "$PCPROF_DIR/samples/pcprofd.log"
	pcontrol --save=saved
	work 0.05
	pcontrol --shutdown
	assert_contains "$(as_nobody pcreport -l)" ' work'
	assert_contains "$(as_nobody pcreport -l session:saved)" ' work'
	run ! as_nobody touch "$SESSION"
	run ! setpriv --reuid=65533 --regid=65533 --clear-groups cat "$SESSION"
}

@test "the user who ran sudo reads live and closed sessions, whatever the umask" {
	need_root
	open_to_nobody
	umask 077
	SUDO_UID=65534 SUDO_GID=65534 start_daemon
	reads_live_and_closed
}

@test "so does --group" {
	need_root
	open_to_nobody
	start_daemon --group=65534
	reads_live_and_closed
}
