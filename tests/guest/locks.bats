#!/usr/bin/env bats
# Locks and waits on a whole machine and in a cgroup, and the probes on the kernel's spin locks.
# shellcheck disable=SC2154 # recall sets stderr
load helpers
load ../support/wall

setup_file() {
	[[ $(uname -m) == x86_64 ]] || skip "the x86-64 guest needs an x86-64 host"
	need_bpf
	guest_workload amd64 sigmask sigmask.c
	guest_workload amd64 mutexes mutexes.c
	guest_workload amd64 waiting waiting.c
	cp "$GUEST_DIR/waiting" "$GUEST_DIR/outsider"
	GUEST_SMP=3 in_guest amd64 <<'SCRIPT'
pcontrol --setup --event=CPU_CLOCK:20000003 --locks --lock-sample=1,0,1
pcontrol --start-daemon
perf lock record -a -m 2048 -o /tmp/perf.data -- \
	sh -c 'pcontrol --start; perf bench sched messaging -g 2 -l 100; pcontrol --stop'
step perf perf lock contention -i /tmp/perf.data
pcontrol --save=messaging

pcontrol --start
step enable pcontrol --lock-sample=1,20,1
./sigmask 20000
pcontrol --shutdown
pcontrol --save=fentry

PCPROF_LOCK_PROBES=kprobe step kprobe pcrecord -d kprobe -e CPU_CLOCK:20000003 \
	--locks --lock-sample=1,20,1 ./sigmask 20000

mount -t cgroup2 none /sys/fs/cgroup
# Until a controller is enabled, as systemd does, new cgroups lack the implicit perf_event one.
echo +pids >/sys/fs/cgroup/cgroup.subtree_control
mkdir /sys/fs/cgroup/jobs
pcontrol --setup --cgroup=jobs --lock-sample=1,0,1
pcontrol --start
./mutexes 7
sh -c 'echo $$ >/sys/fs/cgroup/jobs/cgroup.procs; exec ./mutexes 20'
pcontrol --shutdown
pcontrol --save=cgroup

./outsider deadlock &
step system pcrecord --wall -s -e CPU_CLOCK:20000003 -o system.db ./waiting phases 0.4
sh -c 'echo $$ >/sys/fs/cgroup/jobs/cgroup.procs; exec ./waiting turns 1000' &
until grep -qx waiting "/proc/$!/comm"; do sleep 0.1; done
step inside pcrecord --wall --cgroup=jobs -e CPU_CLOCK:20000003 -o inside.db --duration=2s
kill %1 %2

sysctl kernel.ftrace_enabled=0
step refused pcrecord -d refused -e CPU_CLOCK:20000003 --locks ./sigmask 20000
SCRIPT
}

setup() { enter_guest_results; }

# caller_figure FUNCTION-PATTERN KEY PCREPORT-ARGUMENTS...
caller_figure() {
	pcreport --locks --format=json "${@:3}" |
		jq --arg name "$1" --arg key "$2" '[.callers[] | select(.symbol | test($name))[$key]] | add'
}

assert_acquisitions() {
	local masker='^(sigprocmask|__set_current_blocked)$'
	# A twentieth of 20,000 has a standard deviation of 3%.
	assert_between "$(caller_figure "$masker" acquisitions "$@")" 16000 24000
	assert_between "$(caller_figure "$masker" mean_hold_ns "$@")" 1 1e6
}

@test "totals and top callers agree with perf lock contention" {
	recall perf
	# By function: "CONTENTIONS NAME", most first.
	awk '$1 ~ /^[0-9]+$/ { sub(/\+0x.*/, "", $NF); sum[$NF] += $1 }
		END { for (name in sum) print sum[name], name }' <<<"$stderr" | sort -rn >perf-callers
	local total count name
	total=$(awk '{ sum += $1 } END { print sum }' perf-callers)
	assert_at_least "$total" 50
	assert_between "$(pcreport --locks --format=json session:messaging mode:kernel |
		jq '[.rows[].contentions] | add')" $((total * 8 / 10)) $((total * 12 / 10))
	# perf charges the scheduler's own waits to whoever went to sleep, so it may have more.
	pcreport --locks --format=json session:messaging mode:kernel | jq -r '.callers |
		map(select(.symbol | test("^_*schedule$") | not)) | sort_by(-.contentions)[:4][] |
		"\(.contentions) \(.symbol)"' >our-callers
	while read -r count name; do
		assert_between "$(awk -v name="$name" '$2 == name { n = $1 } END { print n + 0 }' perf-callers)" \
			$((count * 8 / 10 - 15)) "$total"
	done <our-callers
	read -r count name <our-callers
	assert_contains "$(head -3 perf-callers)" " $name"
}

@test "fentry probes count acquisitions, once they are turned on in a running daemon" {
	assert_acquisitions session:fentry
	assert_contains "$(pcreport --locks session:fentry 2>&1)" "Turn it off with --lock-sample=1,0,1"
}

@test "the kernel's global locks have their names" {
	assert_between "$(pcreport --locks --format=json session:fentry |
		jq '[.rows[] | select(.lock == "jiffies_lock" or .lock == "timekeeper_lock")] | length')" 1 2
}

@test "kprobes count them too, and pcrecord only its target's" {
	assert_acquisitions --session-dir=kprobe
	run -1 grep -v '^sigmask;\|^pcrecord;' < <(pcreport --session-dir=kprobe --locks --format=folded)
}

@test "a cgroup's locks are counted, and no others" {
	assert_equal "$(caller_figure take_often contentions session:cgroup)" 20
}

@test "where the probes are refused, acquisitions are not measured and the rest goes on" {
	recall refused
	assert_equal "$status" 0
	assert_equal "$(grep -c 'acquisitions and hold times are not measured' <<<"$stderr")" 1
	assert_equal "$(pcreport --session-dir=refused --locks --format=json | jq .acquisitions_measured)" false
}

@test "--wall on the whole machine gives a new program its stopwatch's time, and finds a stuck one" {
	recall system
	assert_equal "$status" 0
	refute_contains "$stderr" 'without privilege'
	# An emulated collector falls behind and truncates stacks, so waits are told by where they end.
	for wait in read_pipe:pipe_read take_mutex:futex_wait; do
		ms=$(awk -v name="${wait%:*}" '$1 == name { print int($2 * 1000) }' <<<"$output")
		assert_between "$(ms_in "${wait#*:}" thread:waiting system.db)" 250 $((ms * 3 / 2))
	done
	whole=$(awk '{ sum += $2 } END { print int(sum * 1000) }' <<<"$output")
	assert_at_least "$(ms_in . thread:waiting system.db)" $((whole * 95 / 100))
	assert_at_least "$(ms_in ';futex_wait' thread:forwards state:lock system.db)" $((whole * 95 / 100))
	assert_at_least "$(ms_in ';worker_thread' --idle system.db)" "$whole"
}

@test "--wall in a cgroup counts its members' waits, and no others" {
	recall inside
	assert_equal "$status" 0
	refute_contains "$stderr" 'without privilege'
	assert_at_least "$(ms_in . inside.db)" 1900
	assert_at_least "$(ms_in nanosleep state:sleeping inside.db)" 300
	assert_equal "$(sqlite3 inside.db 'SELECT DISTINCT command FROM command_samples')" waiting
}
