#!/usr/bin/env bats
# shellcheck disable=SC2154 # bats sets stderr
load ../../support/helpers

setup_file() {
	export TOUCH=$BATS_FILE_TMPDIR/touch_pages
	build_workload "$TOUCH" touch_pages.c
}

setup() { enter_sandbox; }
teardown() { leave_sandbox; }

# Starts two threads that will fault 1,000 pages each once the gate opens, and sets $target.
start_gated() {
	mkfifo gate
	background "$TOUCH" 1000 2 gate >ready
	target=$!
	wait_until test -s ready
}

# Runs pccount in the background, opens the gate once it counts, and waits for it to end.
count_gated() {
	background pccount "$@" >counts 2>messages
	local counter=$!
	wait_until grep -q 'to stop counting' messages
	: >gate
	wait "$counter"
}

@test "pccount counts a command with its threads and children" {
	run -0 --separate-stderr pccount -b -e faults sh -c "$TOUCH 2000 2; $TOUCH 1000 1"
	[[ $output =~ ^PAGE_FAULTS,([0-9]+),100.00$ ]]
	assert_between "${BASH_REMATCH[1]}" 5000 5600
}

@test "pccount prints ocount's table, and passes on output and status" {
	run -7 --separate-stderr pccount -e faults -f counts sh -c 'echo hello; exit 7'
	assert_equal "$output" hello
	assert_contains "$stderr" "status: 7"
	grep -Eq '^Events were actively counted for [0-9]+ nanoseconds\.$' counts
	grep -qx 'Event counts (actual) for sh:' counts
	grep -Eq $'^\tPAGE_FAULTS {14}[0-9,]+ +100.00$' counts
	run -143 pccount -e faults sh -c 'kill $$'
}

# figure WORDS: the number before those words in $output.
figure() {
	awk -v words="$1" 'index($0, words) { print $1 }' <<<"$output"
}

@test "pccount gives the times that the shell's own clock gives, and the usual events" {
	allow_for_a_pause
	# shellcheck disable=SC2016 # for the inner shell
	run -0 --separate-stderr pccount bash -c 'TIMEFORMAT="%R %U %S"
		time { sleep 0.3; for ((i = 0; i < 150000; i++)); do :; done; }'
	local elapsed user system
	read -r elapsed user system <<<"$stderr"
	assert_between "$(figure 'seconds elapsed')" "$elapsed" "$(jq -n "$elapsed + 1")"
	assert_between "$(figure 'seconds user')" "$(jq -n "$user - 0.002")" "$(jq -n "$user + 0.03")"
	assert_between "$(figure 'seconds system')" "$(jq -n "$system - 0.002")" "$(jq -n "$system + 0.03")"
	assert_between "$(figure 'CPUs busy')" 0.01 0.9
	# Each usual event is either counted or said to be left out.
	for name in CPU_CLK_UNHALTED BRANCH_MISSES CPU_CLOCK CONTEXT_SWITCHES PAGE_FAULTS; do
		assert_equal "$(grep -c $name <<<"$output")" 1
	done
}

@test "pccount counts a tracepoint exactly" {
	need_root
	need_tracefs
	run -0 --separate-stderr pccount -b -e syscalls:sys_enter_write \
		dd if=/dev/zero of=/dev/null count=1000 status=none
	assert_equal "$output" syscalls:sys_enter_write,1000,100.00
}

@test "pccount tells user from kernel code" {
	need_root
	pccount -b -e faults:0:0:1,faults:0:1:0 "$TOUCH" 2000 1 >counts
	assert_between "$(grep '^PAGE_FAULTS:0x0:0:1,' counts | cut -d, -f2)" 2000 2300
	assert_between "$(grep '^PAGE_FAULTS:0x0:1:0,' counts | cut -d, -f2)" 0 100
}

@test "pccount attaches to a process, separates its threads and ends with it" {
	start_gated
	count_gated -b -t -e faults -p "$target,$target"
	assert_equal "$(wc -l <counts)" 3
	assert_equal "$(awk -F, '$3 >= 1000 && $3 < 1100' counts | wc -l)" 2
}

@test "beside a process to count, a command only sets the time" {
	start_gated
	run -0 --separate-stderr pccount -b -e faults -p "$target" -- "$TOUCH" 5000 1
	assert_between "$(cut -d, -f2 <<<"$output")" 0 1000
	run -0 pccount -b -e faults -p "$target" sh -c ": >gate; while grep -qs '^State:.[^Z]' /proc/$target/status; do sleep 0.05; done"
	assert_between "$(cut -d, -f2 <<<"$output")" 2000 2600
}

@test "-d adds the caches, or says that they are left out" {
	assert_contains "$(pccount -d true)" L1_DCACHE_LOAD_MISSES
	refute_contains "$(pccount true)" L1_DCACHE
}

@test "pccount counts one thread alone" {
	start_gated
	local threads=("/proc/$target/task/"*) thread
	thread=$(printf '%s\n' "${threads[@]##*/}" | grep -vxm1 "$target")
	count_gated -b -e faults -r "$thread"
	assert_between "$(cut -d, -f2 counts)" 1000 1100
}

@test "pccount stops at an interrupt" {
	start_gated
	background pccount -e faults -p "$target" >counts 2>messages
	local counter=$!
	wait_until grep -q 'to stop counting' messages
	kill -TERM "$counter"
	wait "$counter"
	grep -q "process(es): $target" counts
}

@test "pccount prints intervals for each CPU" {
	need_root
	run -0 --separate-stderr pccount -s -c -b -e cpu-clock -i 20:2
	assert_equal "$(grep -Ec '^timestamp,[0-9]+\.[0-9]{3}$' <<<"$output")" 2
	assert_equal "$(awk -F, '$2 == "CPU_CLOCK" && $3 >= 19e6' <<<"$output" | wc -l)" \
		"$((2 * $(getconf _NPROCESSORS_ONLN)))"
}

@test "pccount refuses mistakes before it runs the command" {
	run -1 pccount
	assert_contains "$output" "nothing to count"
	run -1 pccount -r 5 touch ran
	assert_contains "$output" "pcrecord --repeat=N"
	run -1 pccount -x, touch ran
	assert_contains "$output" "use -b"
	run -1 pccount -t true
	assert_contains "$output" "needs --process-list"
	run -1 pccount -e faults -C 60000
	assert_contains "$output" "CPU 60000 is not online"
	run -1 pccount -e faults -p 4999999
	assert_contains "$output" "no process 4999999"
	run -1 pccount -e fualts touch ran
	assert_contains "$output" "Did you mean faults"
	run -1 pccount -e faults -f missing/counts touch ran
	assert_contains "$output" "cannot write missing/counts"
	run -1 pccount -i 1s touch ran
	assert_contains "$output" "in milliseconds"
	run -1 pccount -f '' touch ran
	assert_contains "$output" "the value is empty"
	[[ ! -e ran ]]
}

@test "pccount's timestamps are as fine as its interval" {
	[[ $(pccount -b -e faults -i 1000 true) =~ ^timestamp,[0-9]+$'\n' ]]
	[[ $(pccount -b -e faults -i 1500 true) =~ ^timestamp,[0-9]+\.[0-9]$'\n' ]]
}

@test "pccount takes spaces after commas, and closed streams" {
	assert_equal "$(pccount -b -e 'faults, cpu-clock' true | cut -d, -f1)" $'PAGE_FAULTS\nCPU_CLOCK'
	run -7 bash -c 'pccount -e faults sh -c "exit 7" >&-'
}

@test "an ordinary user counts user code, and is told how to get more" {
	need_root
	[[ $(</proc/sys/kernel/perf_event_paranoid) == 2 ]] || skip "needs perf_event_paranoid 2"
	open_to_nobody
	run -0 --separate-stderr as_nobody pccount -b -e faults true
	assert_contains "$stderr" "counting user code only: kernel.perf_event_paranoid is 2"
	assert_between "$(cut -d, -f2 <<<"$output")" 10 1000
	run -0 --separate-stderr as_nobody pccount true
	assert_equal "$stderr" ''
	assert_contains "$output" "CONTEXT_SWITCHES, CPU_MIGRATIONS: it occurs only in the kernel"
	assert_contains "$output" "Kernel code, except in times: kernel.perf_event_paranoid is 2"
	run -1 as_nobody pccount -e faults -s
	assert_contains "$output" "sysctl kernel.perf_event_paranoid=0"
}
