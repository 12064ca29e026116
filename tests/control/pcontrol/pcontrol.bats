#!/usr/bin/env bats
# pcontrol's setup and actions, and the daemon behind them.
# shellcheck disable=SC2154,SC2016 # bats sets stderr; substitutions are meant to stay text

load ../../support/helpers
load ../../support/control

setup_file() {
	build_control_workloads
}

setup() {
	enter_sandbox
}

teardown() {
	leave_daemon_sandbox
}

# refused MESSAGE ARGUMENTS...
refused() {
	run -1 --separate-stderr pcontrol "${@:2}"
	assert_contains "$stderr" "$1"
}

@test "a system-wide profile agrees with the workload's own split" {
	need_root
	build_workload libshares.so shares.c -DLIBRARY -shared -fPIC
	build_workload shares shares.c ./libshares.so
	pcontrol --setup --no-vmlinux --separate=library --event="$EVENT"
	pcontrol --start
	read -r heavy light library _ < <(./shares)
	pcontrol --shutdown

	total=$(samples_in app shares "$PWD/shares")
	assert_share "$(samples_in image libshares.so "$PWD/shares")" "$total" "$library"
	assert_share "$(samples_in symbol heavy "$PWD/shares")" "$total" "$heavy"
	assert_share "$(samples_in symbol light "$PWD/shares")" "$total" "$light"
	assert_contains "$(pcreport -t1 "$PWD/shares")" ' libshares.so'
}

@test "actions say what opcontrol says in each state" {
	need_root
	run -0 --separate-stderr pcontrol --stop
	assert_equal "$output|$stderr" '|Daemon not running'
	refused 'is the pcprof daemon running?' --dump
	run -0 --separate-stderr pcontrol --save=x
	assert_equal "$stderr" "$PCPROF_DIR/samples/current.db doesn't exist: nothing to save"

	run -0 --separate-stderr pcontrol --start-daemon
	assert_contains "${lines[0]}" 'Using default event: CPU_CL'
	assert_contains "$output" "Using log file $PCPROF_DIR/samples/pcprofd.log
Daemon started."
	refute_contains "$output" OProfile
	assert_equal "$stderr" ''
	pid=$(<"$PCPROF_DIR/lock")
	status_has "Daemon paused: pid $pid"
	assert_equal "$(pcontrol --start-daemon 2>&1)" ''
	assert_equal "$(pcontrol -s)" 'Profiler running.'
	assert_equal "$(pcontrol --start)" 'Profiler running.'
	status_has "Daemon running: pid $pid"
	assert_equal "$(pcontrol -d 2>&1)" ''
	assert_equal "$(pcontrol -t)" 'Stopping profiling.'
	assert_equal "$(pcontrol --stop)" ''
	pcontrol --start
	assert_equal "$(pcontrol -h)" $'Stopping profiling.\nKilling daemon.'
	has_ended "$pid"
	assert_equal "$(cd "$PCPROF_DIR" && echo ./* samples/*)" \
		'./daemonrc ./pcontrol.lock ./samples samples/current.db samples/pcprofd.log'
}

@test "samples are there after a dump, pause with a stop, and add up across restarts" {
	start_daemon
	work 0.1
	pcontrol --dump
	assert_near "$(worked)" "$DUE"
	pcontrol --stop
	first=$(worked)
	work 0.05
	pcontrol --deinit
	assert_equal "$(worked)" "$first"
	pcontrol --start
	work 0.1
	pcontrol --shutdown
	assert_near $(($(worked) - first)) "$DUE"
}

@test "save and reset begin a new session without stopping" {
	start_daemon
	work 0.1
	assert_equal "$(pcontrol --save=one)" 'Signalling daemon... done'
	assert_near "$(worked session:one)" "$DUE"
	refused "session $PCPROF_DIR/samples/one.db already exists" --save=one
	work 0.1
	assert_equal "$(pcontrol --reset)" 'Signalling daemon... done'
	work 0.05
	pcontrol --shutdown
	assert_equal "$(pcontrol --save two)" ''
	assert_near "$(worked session:two)" "$DUE"
	cp "$PCPROF_DIR"/samples/{two,current}.db
	assert_equal "$(pcontrol --reset)" ''
	[[ ! -e $PCPROF_DIR/samples/current.db ]]
}

@test "reset removes an annex whose session is gone" {
	mkdir -p "$PCPROF_DIR/samples"
	echo 'count image=/bin/old' | make-session "$PCPROF_DIR/samples/current.db-annex"
	pcontrol --reset
	assert_equal "$(ls "$PCPROF_DIR/samples")" ''
}

@test "the setup is remembered and shown as opcontrol shows it" {
	ln -s "$BATS_FILE_TMPDIR/early" link
	pcontrol --setup -e cpu_clock:100000 -p kernel,cpu --no-vmlinux -i link -c 8
	pcontrol --buffer-size 65536 --buffer-watershed=256 --cpu-buffer-size=8192
	pcontrol --kernel-range=1,2 --note-table-size=1 --s390hwsampbufsize=1
	assert_equal "$(pcontrol --init)$(pcontrol --status)" "Daemon not running
Session-dir: $PCPROF_DIR
Event 0: CPU_CLOCK:100000:0:1:1
Separate options: library kernel cpu
vmlinux file: none
Image filter: $BATS_FILE_TMPDIR/early
Call-graph depth: 8
Buffer size: 65536
CPU buffer watershed: 256
CPU buffer size: 8192"
	pcontrol --separate=thread -e CPU_CLK_UNHALTED:200000 -e page-faults:10:0:0:1
	status_has $'Event 0: CPU_CLK_UNHALTED:200000:0:1:1\nEvent 1: '
	status_has $':10:0:0:1\nSeparate options:  thread\n'
	pcontrol --separate=none
	status_has 'Separate options: none'
}

@test "every setting can be undone" {
	before=$(pcontrol --status)
	pcontrol --setup -e default -p all -c 5 -i /bin/sh --no-vmlinux --unwind=fp --stack-size=16k \
		--pid=$$ --group="$(id -g)" --max-size=10M --locks --lock-sample=5,0,2 \
		--buffer-size=9000 --buffer-watershed=10 --cpu-buffer-size=900 --session-dir=elsewhere
	status_has "Session-dir: $PWD/elsewhere"
	status_has "Unwinding: fp
Stack size: 16384
Processes: $$
Group: $(id -g)
Maximum size: 10485760
Lock profiling: on
Current Spinlock Spin Threshold = 5
Current Spinlock Acquire Sample Rate = 0
Current Spinlock Contention Sample Rate = 2"
	pcontrol --cgroup=/some.slice
	status_lacks Processes
	pcontrol --setup -e none -p library -c 0 -i all --vmlinux=none --unwind=none --stack-size=none \
		--pid=none --cgroup=none --group=none --max-size=default --no-locks --lock-sample=none \
		--path=none --buffer-size=0 --buffer-watershed=0 --cpu-buffer-size=0 --session-dir=none
	assert_equal "$(pcontrol --status)" "$before"
}

@test "a bad command line says why and changes nothing" {
	pcontrol --callgraph=3
	cp "$PCPROF_DIR/daemonrc" before
	run -0 --separate-stderr pcontrol
	assert_contains "$stderr" 'Usage: pcontrol'
	refused 'Option "--stop" not valid with other options.' --start --stop
	refused 'Option "--setup" not valid with "--dump".' --dump -c 1
	refused 'No options specified' --setup
	refused 'only be used with --start' -V -c 1
	refused 'No such event "NOPE"' -c 1 -e NOPE
	refused 'below the minimum' -e CPU_CLK_UNHALTED:1
	refused 'All events must be distinct.' -e "$EVENT" -e "$EVENT"
	refused '"libs" is not one of' --separate=libs
	refused '0 to 1024' --callgraph=1025
	refused '65528' --stack-size=1M
	refused 'like 1,1000,1' --lock-sample=1,2
	refused 'contention rate' --lock-sample=1,1,0
	refused 'no group' --group=no-such-group
	refused 'no process' --pid=2147483647
	refused 'not both' --pid=$$ --cgroup=/
	refused 'too small' --max-size=100
	refused 'less than --buffer-size' --buffer-size=10 --buffer-watershed=20
	refused /bin/sh --vmlinux=/bin/sh
	refused 'no file' --image=no-such-program
	refused 'not a directory' --session-dir=before
	refused 'not a directory' --session-dir=before/below
	refused 'no file ./absent' --path=./absent:main
	refused 'no file absent' --path=x,begin=tp:a:b,end=usdt:absent:a:b
	refused 'Xen' --xen=/boot/xen
	refused 'Xen' --active-domains=1
	refused 'plain name' --save=../x
	refused 'such as --start' start
	cmp before "$PCPROF_DIR/daemonrc"
	assert_equal "$(pcontrol --list-events)" "$(pchelp)"
}

@test "a cgroup that does not exist yet is stored with a warning, and recalled when a start fails" {
	run -0 pcontrol --setup --cgroup=no-such.slice
	assert_contains "$output" 'warning: --cgroup: '
	status_has 'Cgroup: no-such.slice'
	run -1 pcontrol --start
	assert_contains "$output" '--cgroup=none undoes it'
	assert_equal "$(pcontrol --cgroup=none 2>&1)" ''
}

@test "a cgroup that is named from the working directory is stored in full" {
	hierarchy=$(findmnt -nt cgroup2 -o TARGET | head -n 1)
	[[ $hierarchy ]] || skip "needs a cgroup2 mount"
	ln -s "$hierarchy" link
	assert_equal "$(pcontrol --cgroup=link 2>&1)" ''
	status_has "Cgroup: $hierarchy"
}

@test "a path's files are stored in full, with a warning for one that does not exist yet" {
	touch a:b c
	run pcontrol --path=./a:b:main,bytes=ret --path=x,end=usdt:c:p:e,begin=usdt:/absent:p:b
	[[ $output != *'without BPF'* ]] || skip "needs BPF"
	assert_contains "$output" 'warning: --path: /absent does not exist yet'
	status_has "Path 0: $PWD/a:b:main,bytes=ret"
	status_has "Path 1: x,end=usdt:$PWD/c:p:e,begin=usdt:/absent:p:b"
}

@test "a start that fails stores none of its settings" {
	pcontrol --separate=cpu
	before=$(pcontrol --status)
	refused 'the stored setup is as it was' --start --separate=thread --cgroup=no-such.slice
	assert_equal "$(pcontrol --status)" "$before"
}

@test "changes wait for a restart, even a change of directory" {
	start_daemon
	run -0 pcontrol --setup --separate=cpu --session-dir=next
	assert_contains "$output" 'The profiling daemon is currently active'
	status_has "Session-dir: $PCPROF_DIR"
	status_has 'Separate options: library'
	assert_contains "$(pcontrol --shutdown)" 'Killing daemon.'
	status_has 'Separate options:  cpu'
	pcontrol --start
	work 0.05
	pcontrol --shutdown
	assert_near "$(worked)" "$DUE"
	[[ -e next/samples/current.db ]]
}

@test "a directory given with an action applies once, however long or odd its name" {
	directory=$PWD/$(printf 'long%.0s' {1..50})/$'a "b"\n$(c) '
	start_daemon --session-dir="$directory"
	stop_on_leaving "$(<"$directory/lock")"
	status_has 'Daemon not running'
	pcontrol --setup --session-dir="$directory"
	work 0.05
	pcontrol --shutdown
	assert_near "$(worked)" "$DUE"
}

@test "lock sampling changes while the daemon runs" {
	need_root
	start_daemon --locks --lock-sample=1,0,1
	assert_equal "$(pcontrol --lock-sample=500,0,10)" ''
	status_has 'Current Spinlock Spin Threshold = 500'
	status_has 'Current Spinlock Contention Sample Rate = 10'
}

@test "stored pids expire, also when another process has the number" {
	start_worker
	pcontrol --pid="$WORKER" --pid=$$
	sed -i "s/$$@0x[0-9a-f]*/$$@0x1/" "$PCPROF_DIR/daemonrc"
	run -0 --separate-stderr pcontrol --start-daemon
	assert_contains "$stderr" "--pid=$$ has exited"
	status_has "Processes: $WORKER"
	pcontrol --shutdown
	kill "$WORKER"
	wait_until status_has 'The targets are gone'
}

@test "a stale vmlinux draws a warning, and the daemon starts" {
	start_worker
	pcontrol --pid="$WORKER"
	echo "VMLINUX=$BATS_FILE_TMPDIR/early" >>"$PCPROF_DIR/daemonrc"
	run -0 --separate-stderr pcontrol --start
	assert_contains "$stderr" 'kernel names come from kallsyms'
}

@test "a daemonrc from an editor or from opcontrol reads as meant" {
	mkdir "$PCPROF_DIR"
	printf '%s\r\n' $'\xef\xbb\xbf# ours' '' ' SESSION_DIR = /a#b c  # big disk' 'CALLGRAPH="4" # deep' \
		XENIMAGE=none IMAGE_FILTER= CALGRAPH=5 >"$PCPROF_DIR/daemonrc"
	run -0 pcontrol --separate=cpu
	assert_contains "$output" 'line 7: ignoring the unknown key CALGRAPH'
	status_has $'Session-dir: /a#b c\n'
	status_has 'Call-graph depth: 4'
}

@test "stray commas do not turn all or none into the name of an image" {
	mkdir "$PCPROF_DIR"
	for value in ',none' 'all,'; do
		echo "IMAGE_FILTER=$value" >"$PCPROF_DIR/daemonrc"
		pcontrol --separate=cpu
		run ! grep IMAGE_FILTER "$PCPROF_DIR/daemonrc"
	done
}

@test "daemonrc is never executed, and a broken one does not keep the daemon alive" {
	start_daemon
	echo 'CALLGRAPH=$(touch pwned)' >>"$PCPROF_DIR/daemonrc"
	refused 'CALLGRAPH: "$(touch pwned)" is not a whole number' --separate=cpu
	assert_contains "$(pcontrol --shutdown)" 'Killing daemon.'
	refused 'Correct the file' --start
	[[ ! -e pwned ]]
}

@test "in the foreground it tells its manager, excludes others, and ends cleanly on SIGTERM" {
	need_program python3
	start_worker
	pcontrol --event="$EVENT" --pid="$WORKER"
	background python3 -c 'import socket
manager = socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM)
manager.bind("notify")
open("heard", "wb").write(manager.recv(99))'
	wait_until test -S notify
	NOTIFY_SOCKET=notify background pcprofd --foreground 2>log
	pid=$!
	wait_until grep -qs READY=1 heard
	work 0.1
	run -1 pcprofd
	assert_contains "$output" "in use by another collector, pid $pid"
	kill -TERM "$pid"
	wait "$pid"
	assert_near "$(worked)" "$DUE"
	assert_contains "$(<log)" 'received SIGTERM'
	refute_contains "$(pcreport 2>&1)" clean
}

@test "the log is bounded and keeps its newest lines" {
	mkdir -p "$PCPROF_DIR/samples"
	seq 200000 >"$PCPROF_DIR/samples/pcprofd.log"
	start_daemon --verbose=all
	assert_between "$(stat -c %s "$PCPROF_DIR/samples/pcprofd.log")" 1000 262144
	grep -qx 200000 "$PCPROF_DIR/samples/pcprofd.log"
	grep -q 'request: start' "$PCPROF_DIR/samples/pcprofd.log"
}

@test "the systemd unit passes systemd's own checks" {
	need_program systemd-analyze
	sed "s|@bindir@|$BUILD_DIR|" "$SOURCE_DIR/daemon/pcprofd/pcprofd.service.in" >pcprofd.service
	run -0 systemd-analyze verify --man=no ./pcprofd.service
	refute_contains "$output" pcprofd
}

@test "an archive of a running daemon's session is not taken for a crash" {
	start_daemon
	work 0.05
	pcontrol --dump
	pcarchive -o copy
	run -0 --separate-stderr pcreport -l archive:copy
	assert_contains "$output" work
	refute_contains "$stderr" unclean
}
