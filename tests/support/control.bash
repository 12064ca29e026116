# What the tests of pcontrol, pcprofd and pcrecord share.
# shellcheck shell=bash disable=SC2034,SC2016 # the tests use these; sh expands its own $0

PERIOD_US=250
EVENT=CPU_CLOCK:${PERIOD_US}000

# Call it from setup_file().
build_control_workloads() {
	cd "$BATS_FILE_TMPDIR" || return
	build_workload on_demand on_demand.c
	build_workload early early.c
}

# Starts a process that uses the CPU only when `work` tells it to. Its pid is in $WORKER.
start_worker() {
	mkfifo orders replies
	exec {ORDERS}<>orders {REPLIES}<>replies
	background sh -c 'exec "$0" <orders >replies' "$BATS_FILE_TMPDIR/on_demand"
	WORKER=$!
	work 0
}

# work SECONDS: returns once they are burnt, with the samples that they should give in $DUE.
work() {
	local microseconds
	echo "$1" >&"$ORDERS"
	read -r -t 60 microseconds <&"$REPLIES"
	DUE=$((microseconds / PERIOD_US))
}

# start_daemon [OPTIONS...]: profiles a new worker.
start_daemon() {
	start_worker
	pcontrol --start --event="$EVENT" --pid="$WORKER" "$@" >/dev/null
}

daemon_pid() {
	pcontrol --status "$@" | sed -n '1s/^Daemon [a-z]*: pid //p'
}

worked() {
	samples_in symbol work "$@"
}

# assert_near SAMPLES DUE: a timer also ticks in time that a hypervisor steals, and misses ticks.
assert_near() {
	assert_between "$1" $(($2 * 7 / 10)) $(($2 * 3 / 2))
}

# stored KEY [SESSION]: the property recording.KEY of each run that has it, one to a line.
stored() {
	sqlite3 -readonly "${2:-pcprof_data/samples/current.db}" \
		"SELECT value FROM property WHERE key = 'recording.$1' ORDER BY run"
}

has_ended() {
	[[ ! -e /proc/$1 ]] || grep -qs '^State:.*Z' "/proc/$1/status"
}

status_has() {
	[[ $(pcontrol --status) == *"$1"* ]]
}

status_lacks() {
	! status_has "$1"
}

# Nobody sees a daemon's exit status, but a sanitizer's report is in its log. Call it from teardown().
leave_daemon_sandbox() {
	leave_sandbox
	! grep -rs -A20 --include=pcprofd.log -E 'Sanitizer|runtime error' "$BATS_TEST_TMPDIR"
}
