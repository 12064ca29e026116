#!/usr/bin/env bats
# A default recording knows which thread and which command took each sample, and when.

load ../../support/helpers
load ../../support/lives
load ../../support/locks
load ../../support/paths

SESSION=pcprof_data/samples/current.db

setup_file() {
	cd "$BATS_FILE_TMPDIR" || return
	build_workload named-threads-workload lives/named_threads.c
}

setup() {
	enter_sandbox
	cp "$BATS_FILE_TMPDIR/named-threads-workload" threads
}

teardown() {
	leave_sandbox
}

query() {
	sqlite3 -readonly "$SESSION" "$1"
}

samples_of() {
	query "SELECT coalesce(sum(samples), 0) FROM thread_samples WHERE $1"
}

assert_split() {
	local heavy light
	heavy=$(samples_of "thread = 'heavy'")
	light=$(samples_of "thread = 'light'")
	assert_share "$heavy" $((heavy + light)) "$(<truth)"
}

# threads_in FUNCTION: the names of the threads that were sampled there.
threads_in() {
	dump-session --details "$SESSION" | grep "^count .*!$1@" | grep -o ' thread=[^ ]*' | sort -u | xargs
}

# assert_stall_between START END: the times are true to the millisecond, and fill the stall.
assert_stall_between() {
	local times
	times=$(dump-session --details "$SESSION" | awk '/^moment .*thread=stalls .*!in_stall@/ { print $2 }' | sort)
	assert_spun in_stall 0.15
	assert_equal "$(wc -l <<<"$times")" "$(samples_in symbol in_stall)"
	assert_between $((($(head -1 <<<"$times") - $1) / 1000)) -1500 100000
	assert_between $((($2 - $(tail -1 <<<"$times")) / 1000)) -500 100000
}

# script NAME FIRST-LINE: a shell script that is busy for a few milliseconds.
script() {
	# shellcheck disable=SC2016 # for the script
	printf '%s\n' "$2" 'i=0; while [ $i -lt 3000 ]; do i=$((i + 1)); done' >"$1"
	chmod +x "$1"
}

assert_commands() {
	local commands name
	commands=" $(query 'SELECT DISTINCT command FROM command_samples' | xargs) "
	for name; do
		assert_contains "$commands" " $name " || return
	done
	refute_contains "$commands" secret
}

@test "threads have the name that they or another gave them, and until then their maker's" {
	record ./threads split >truth
	assert_split
	assert_equal "$(threads_in in_heavy) $(threads_in in_light)" "thread=heavy thread=light"
	assert_equal "$(threads_in before_naming)" thread=threads
	assert_equal "$(samples_of "command = 'threads'")" "$(samples_of 1)"
}

@test "each sample has its CPU" {
	taskset -c 1 true || skip "needs CPU 1"
	record taskset -c 1 ./threads stall
	assert_equal "$(dump-session --details "$SESSION" |
		awk '/^count .*!in_stall@/ { sub(".*/", "", $4); print $4 }' | sort -u)" 1
}

@test "an attach names the threads that ran before it, and keeps no arguments" {
	background "$BATS_FILE_TMPDIR/named-threads-workload" attach secret >truth
	local target=$!
	wait_until test -e ready
	attach "$target"
	assert_split
	assert_equal "$(query 'SELECT DISTINCT command, command_line FROM command_samples')" \
		"named-threads-workload|"
	refute_contains "$(dump-session --details "$SESSION")" secret
}

@test "an attach names running scripts, and --command-lines keeps their arguments" {
	script child.sh ''
	echo 'until [ -e go ]; do :; done; bash child.sh one' >waits.sh
	background bash -e waits.sh 'a secret'
	attach $! --command-lines
	assert_equal "$(query "SELECT DISTINCT command, command_line FROM command_samples
		WHERE command LIKE '%.sh' ORDER BY 1" | grep -v '^child.sh|$')" \
		$'child.sh|bash child.sh one\nwaits.sh|bash -e waits.sh a secret'
}

@test "a stall is found at its time" {
	record ./threads stall >truth
	read -r start end <truth
	assert_stall_between "$start" "$end"
}

@test "a stall is found at its time from a time namespace" {
	unshare --time --monotonic=100000 true || skip "needs time namespaces"
	unshare --time --monotonic=100000 --fork pcrecord -e "$FAST" ./threads stall >truth
	read -r start end <truth
	assert_stall_between "$start" "$end"
}

run_short_scripts() {
	script direct.sh '#!/bin/sh'
	script through-env.sh '#!/usr/bin/env bash'
	script a-script-with-a-long-name.sh '#!/bin/bash -e'
	script operand.sh ''
	cat >all.sh <<-'END'
		for round in 1 2 3 4 5 6 7 8; do
			./direct.sh secret
			./through-env.sh secret
			./a-script-with-a-long-name.sh secret
			bash -o pipefail operand.sh secret
			bash -c '. ./operand.sh' secret secret
		done
	END
	"$@" pcrecord -e "$FAST" sh all.sh
	assert_commands direct.sh through-env.sh a-script-with-a-long-name.sh operand.sh bash
	# On a crowded machine, a few may end before they are seen.
	assert_between "$(query "SELECT count(*) FROM command_samples WHERE command = 'operand.sh'
		AND command_line = 'bash -o pipefail operand.sh secret'")" 5 8
}

@test "short scripts have their own names, and a launched command's family its arguments" {
	run_short_scripts env
}

@test "short scripts have their own names without privilege" {
	need_root
	need_unprivileged_events
	open_to_nobody
	run_short_scripts as_nobody
}

@test "programs in other languages have their own names" {
	need_program perl
	need_program python3
	mkdir package
	echo 'sum(range(2000000))' | tee tool.py >package/module.py
	# shellcheck disable=SC2016 # for perl
	echo '$x++ for 1..3000000' >tool.pl
	record sh -c 'python3 -W ignore -u tool.py secret; python3 -m package.module secret
		python3 -c "sum(range(2000000))" secret; perl -w -I . tool.pl secret'
	assert_commands tool.py package.module tool.pl
}

@test "the daemon keeps threads, commands and times, and arguments only when asked" {
	SESSION=$PCPROF_DIR/samples/current.db
	mkfifo next
	# shellcheck disable=SC2016 # for the script
	echo 'while read -r mode <next; do ./threads "$mode" secret >truth; touch "$mode.done"; done' >loop.sh
	background bash loop.sh
	pcontrol --start --pid=$! --event="$FAST"
	echo split >next
	wait_until test -e split.done
	pcontrol --shutdown
	assert_split
	refute_contains "$(dump-session --details "$SESSION")" secret
	pcontrol --start --command-lines
	assert_contains "$(pcontrol --status)" "Command lines: on"
	echo stall >next
	wait_until test -e stall.done
	pcontrol --dump
	read -r start end <truth
	assert_stall_between "$start" "$end"
	assert_contains "$(query 'SELECT command_line FROM command_samples')" "./threads stall secret"
}

@test "a thread is the same one after a pause" {
	SESSION=$PCPROF_DIR/samples/current.db
	echo 'until [ -e go ]; do sleep 0.01; done; (touch running; while :; do :; done) & echo $! >pid; wait' >loop.sh
	background bash loop.sh
	pcontrol --start --pid=$! --event="$FAST"
	touch go
	wait_until test -e running -a -s pid
	stop_on_leaving "$(<pid)"
	run_on "$(<pid)"
	pcontrol --stop
	pcontrol --start
	run_on "$(<pid)"
	pcontrol --shutdown
	assert_equal "$(query "SELECT count(*) FROM thread_samples WHERE tid = $(<pid)")" 1
}

@test "an import keeps threads, commands and times" {
	need_program perf
	script through-env.sh '#!/usr/bin/env bash'
	echo './threads split >truth; ./threads stall >stalled; ./through-env.sh secret' >all.sh
	cat through-env.sh >>all.sh
	perf record -q -N --no-bpf-event -k monotonic -e cpu-clock:u -c 250007 bash all.sh ||
		skip "perf cannot record here"
	pcimport perf.data
	assert_split
	assert_commands all.sh through-env.sh threads
	read -r start end <stalled
	assert_stall_between "$start" "$end"
}

@test "locks and paths know their thread and command" {
	need_path_probes
	need_lock_tracepoints
	build_workload mutexes mutexes.c
	pcrecord --path="$PWD/threads:in_heavy" --path="$PWD/threads:in_light" --locks --lock-sample=1,0,1 \
		sh -c './threads split; ./mutexes 20'
	dump-session --details "$SESSION" >details
	assert_contains "$(grep '^path .*in_heavy' details)" " thread=heavy command=threads "
	assert_contains "$(grep '^path .*in_light' details)" " thread=light command=threads "
	assert_contains "$(grep '^lock .*hot_mutex' details)" " thread=mutexes command=mutexes "
}

@test "the stacks of a tracepoint give each caller its exact count" {
	need_root
	need_tracefs
	build_workload callers lives/system_callers.c
	pcrecord -g -e syscalls:sys_enter_getppid:1 ./callers
	assert_equal "$(pcreport --format=folded | sed -n 's/.*;main;\(call_[a-z]*\);.* / \1 /p' | sort | xargs)" \
		"call_often 70 call_seldom 30"
	refute_contains "$(pcreport 2>&1)" warning
}
