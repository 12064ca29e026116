#!/usr/bin/env bats
# pcrecord: its targets, its command's streams and status, and the sessions that it keeps.
# shellcheck disable=SC2154,SC2016 # bats sets stderr; inner shells expand their own arguments

load ../../support/helpers
load ../../support/control

setup_file() {
	build_control_workloads
	build_workload daemonize daemonize.c
}

setup() {
	enter_sandbox
	cp "$BATS_FILE_TMPDIR/early" .
	EARLY_DUE=$((50000 / PERIOD_US))
}

teardown() {
	leave_sandbox
}

early() {
	samples_in symbol before_main "$@"
}

# record_in_background ARGUMENTS...: returns once sampling is live, with the pid in $RECORDER.
record_in_background() {
	background pcrecord -e "$EVENT" "$@" 2>said
	RECORDER=$!
	wait_until grep -qs 'Profiler started' said
}

@test "a command's profile agrees with its own split" {
	allow_for_a_pause
	build_workload libshares.so shares.c -DLIBRARY -shared -fPIC
	build_workload shares shares.c ./libshares.so
	run -0 --separate-stderr pcrecord -e "$EVENT" ./shares
	read -r heavy light library _ <<<"$output"
	total=$(samples_in app shares)
	assert_share "$(samples_in image libshares.so)" "$total" "$library"
	assert_share "$(samples_in symbol heavy)" "$total" "$heavy"
	assert_share "$(samples_in symbol light)" "$total" "$light"
	assert_contains "$stderr" "pcrecord: Profiler started

Profiling done.
Took $(pcreport --format=json | jq '.events[0].samples') samples into pcprof_data/samples/current.db.
Time: "
	assert_contains "$stderr" $' s system.\n'
	assert_contains "$stderr" $'\nNext: pcreport -l -t1'
	refute_contains "$stderr" warning
}

@test "streams, arguments, limits, signal settings and status pass through" {
	run -7 --separate-stderr pcrecord sh -c 'cat; echo "$1" >&2; exit 7' sh '-g $x' <<<in
	assert_equal "$output" in
	assert_contains "$stderr" $'-g $x\nprofiled app exited with the following status: 7'
	run -0 bash -c 'pcrecord sh -c "! test -e /proc/self/fd/2" <&- >&- 2>&-'
	ulimit -Sn 100
	# The C library keeps signals 32 and 33 to itself, so the digit that holds 33 is left out.
	probe=(sh -c 'ulimit -n; ls /proc/self/fd
		exec sed -En "s/^(Sig(Blk|Ign):.{8})./\1/p" /proc/self/status')
	assert_equal "$(pcrecord "${probe[@]}")" "$("${probe[@]}")"
}

@test "work before main is sampled, and survives a crash" {
	ulimit -c 0
	run -134 pcrecord -e "$EVENT" ./early 6
	assert_contains "$output" 'killed by signal 6'
	assert_near "$(early)" "$EARLY_DUE"
}

@test "current becomes previous, unless appending" {
	pcrecord -e "$EVENT" ./early
	first=$(early)
	pcrecord -e "$EVENT" ./early
	assert_equal "$(early session:previous)" "$first"
	second=$(early)
	pcrecord -ale "$EVENT" ./early
	assert_near $(($(early) - second)) "$EARLY_DUE"
	assert_equal "$(early session:previous)" "$first"
}

@test "a new recording does not inherit the annex of a session that is gone" {
	mkdir -p pcprof_data/samples
	echo 'count image=/bin/old' | make-session pcprof_data/samples/current.db-annex
	pcrecord -e "$EVENT" ./early
	refute_contains "$(dump-session pcprof_data/samples/current.db)" /bin/old
	assert_equal "$(ls pcprof_data/samples)" current.db
}

@test "a typo or a refusal loses neither session" {
	pcrecord ./early
	pcrecord ./early
	before=$(cksum pcprof_data/samples/*; ls -AR pcprof_data)
	printf '#!/no/such/interpreter\n' >orphan
	echo 'touch ran' >headless
	touch plain
	chmod +x orphan headless
	while IFS='|' read -r arguments message; do
		# shellcheck disable=SC2086 # several words
		run -1 --separate-stderr pcrecord $arguments
		assert_contains "$stderr" "$message"
		assert_equal "$(cksum pcprof_data/samples/*; ls -AR pcprof_data)" "$before"
	done <<-'END'
		no-such-command|command not found
		early|write ./early
		./plain|Permission denied
		./orphan|interpreter
		./headless|no #! line
		-e NOPE touch ran|No such event "NOPE"
		-g2000 touch ran|0 to 1024
		-k /bin/sh touch ran|/bin/sh
		--duration=soon touch ran|not a duration
		-p 2147483647|no process
		--cgroup=/no/such/cgroup|/no/such/cgroup
		-s -p 1|only one of
		-F 99 -e CPU_CLOCK:50000 touch ran|not both
		-F 99 -e page-faults touch ran|-F applies to
		-o perf.data touch ran|ends in .db
		-s --repeat=2|needs a command
		-t|nothing to profile
	END
	[[ ! -e ran ]]
}

@test "it attaches until interrupted, and holds its directory meanwhile" {
	start_worker
	record_in_background -p "$WORKER" -d 'my data'
	work 0.1
	run -1 pcrecord -d 'my data' true
	assert_contains "$output" "in use by another collector, pid $RECORDER"
	kill -INT "$RECORDER"
	wait "$RECORDER"
	assert_near "$(worked --session-dir='my data')" "$DUE"
	assert_contains "$(<said)" "Next: pcreport --session-dir='my data' -l"
	work 0
}

@test "it ends with the processes that it attached to" {
	start_worker
	record_in_background -p "$WORKER"
	work 0.05
	kill "$WORKER"
	wait "$RECORDER"
	assert_near "$(worked)" "$DUE"
}

@test "a signal reaches the command, and the profile is kept" {
	record_in_background sh -c './early; touch worked; exec sleep 1000'
	wait_until test -e worked
	kill -INT "$RECORDER"
	wait "$RECORDER" || status=$?
	[[ $status == 130 || $status == 143 ]]
	assert_near "$(early)" "$EARLY_DUE"
}

@test "--duration ends a recording, and an empty one is explained" {
	start_worker
	wait_until grep -q '^State:.S' "/proc/$WORKER/status"
	run -0 pcrecord -p "$WORKER" --duration=50ms
	assert_contains "$output" 'Took 0 samples'
	assert_contains "$output" 'only from time on a CPU'
	run -0 pcrecord --duration=50ms sleep 1000
	assert_contains "$output" 'the time is up: ending sleep'
}

@test "with --duration, a command that daemonises is followed" {
	run -0 pcrecord -e "$EVENT" --duration=5m "$BATS_FILE_TMPDIR/daemonize" sh -c 'sleep 0.2; ./early'
	assert_near "$(early)" "$EARLY_DUE"
	assert_equal "$(stored kind)" command
	refute_contains "$output" 'left running'
}

@test "without --duration, what a command leaves running is named" {
	run -0 pcrecord "$BATS_FILE_TMPDIR/daemonize" sleep 60 3>&-
	[[ $output =~ To\ attach:\ pcrecord\ -p\ ([0-9]+) ]]
	pid=${BASH_REMATCH[1]}
	stop_on_leaving "$pid"
	assert_contains "$output" "(pid $pid)"
	wait_until grep -qx sleep "/proc/$pid/comm"
}

@test "with --pid, a command only sets the length of the recording" {
	start_worker
	record_in_background -p "$WORKER" -- sh -c './early; until [ -e enough ]; do sleep 0.05; done'
	work 0.1
	touch enough
	wait "$RECORDER"
	assert_near "$(worked)" "$DUE"
	assert_equal "$(early) $(stored kind)" '0 window'
}

@test "-F sets the samples per second" {
	pcrecord -F $((1000000 / PERIOD_US)) -e CPU_CLOCK ./early
	assert_near "$(early)" "$EARLY_DUE"
}

@test "-g takes its depth in every spelling, and bundles as in operf" {
	for spelling in '-g:1024' '-g7:7' '-g 8 -t:8' '--callgraph=9:9' '-gtc:1024' '--unwind=fp:1024' \
		'--call-graph dwarf,8192:1024' '--call-graph=fp:1024'; do
		# shellcheck disable=SC2086 # several words
		run -0 pcrecord -V debug ${spelling%:*} true
		assert_contains "$output" "call-graph depth: ${spelling#*:}"$'\n'
	done
	pcrecord -gtc -e "$EVENT" ./early
	assert_contains "$(pcreport --format=folded)" ';before_main'
	pcreport --format=json | jq -e '.rows[0] | has("cpu") and has("tid")'
}

@test "on a terminal it shows progress, and Ctrl-C reaches the command once" {
	need_program python3
	run -0 python3 -c '
import os, pty, signal, sys
pid, terminal = pty.fork()
if not pid:
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    os.execvpe(sys.argv[1], sys.argv[1:], dict(os.environ, TERM="xterm"))
signal.alarm(60)
seen = b""
def until(text):
    global seen
    while text not in seen:
        seen += os.read(terminal, 4096)
until(b"ready")
until(b" samples]")
os.write(terminal, b"\x03")
until(b"Next:")
print(os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]))
' pcrecord python3 -c '
import signal
signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
print("ready")
interrupts = 0
while signal.sigtimedwait([signal.SIGINT], 0.1 if interrupts else 60):
    interrupts += 1
exit(10 + interrupts)'
	assert_equal "$output" 11
}

@test "an ordinary user records within tight limits, beside another recorder" {
	need_root
	need_unprivileged_events
	open_to_nobody
	as_nobody bash -c 'ulimit -l 64; ulimit -Sn 64
		exec pcrecord -d outer -e "$0" pcrecord -d inner -e "$0" ./early' "$EVENT"
	assert_near "$(early --session-dir=outer)" "$EARLY_DUE"
	assert_near "$(early --session-dir=inner)" "$EARLY_DUE"
}

@test "an ordinary user who is refused the system learns the sysctl and the remedy" {
	need_root
	paranoid=$(</proc/sys/kernel/perf_event_paranoid)
	((paranoid > 0)) || skip 'perf_event_paranoid allows it'
	open_to_nobody
	run -1 as_nobody pcrecord -s touch ran
	assert_contains "$output" perf_event_paranoid
	assert_contains "$output" "$paranoid"
	[[ ! -e ran ]]
}

@test "after sudo, the user can record into the directory and remove it" {
	need_root
	open_to_nobody
	as_nobody mkdir mine
	cd mine
	SUDO_UID=65534 pcrecord -e CPU_CLOCK true
	run -1 as_nobody pcrecord --append -e CPU_CLOCK true
	assert_contains "$output" 'Use sudo, or leave out --append'
	as_nobody pcrecord -e CPU_CLOCK true
	as_nobody rm -rf pcprof_data
	SUDO_UID=65534 pcrecord -e CPU_CLOCK -d ../roots true
	assert_equal "$(stat -c %u ../roots)" 0
}

@test "a set-user-ID command, and a shell's syntax, are explained" {
	run -1 pcrecord 'ls -l'
	assert_contains "$output" 'sh -c'
	run -1 pcrecord A=1 true
	assert_contains "$output" 'env A=1 COMMAND'
	need_root
	open_to_nobody
	install -m 4755 -o 1 "$(type -P true)" privileged
	run -0 as_nobody pcrecord -e CPU_CLOCK ./privileged
	assert_contains "$output" 'Put sudo first: sudo pcrecord'
}

@test "perf's -a is explained" {
	run -0 pcrecord -a -- sleep 0
	assert_contains "$output" "as with perf's -a, use -s"
	run -0 pcrecord -d other -a true
	refute_contains "$output" "perf's -a"
}

@test "beside a running daemon, the suggested report still reads the recording" {
	start_daemon
	run -0 pcrecord -e "$EVENT" ./early
	work 0.05
	pcontrol --dump
	assert_contains "$(eval "${output#*Next: }")" before_main
}
