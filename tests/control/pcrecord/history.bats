#!/usr/bin/env bats
# pcrecord's repeats, names and history, and what it stores about each run.
# shellcheck disable=SC2154,SC2016 # bats sets stderr; inner shells expand their own arguments

load ../../support/helpers
load ../../support/control

setup_file() {
	build_control_workloads
}

setup() {
	enter_sandbox
	cp "$BATS_FILE_TMPDIR/early" .
	EARLY_DUE=$((50000 / PERIOD_US))
	exec </dev/null
}

teardown() {
	leave_sandbox
}

record() {
	pcrecord -e "$EVENT" "$@"
}

sessions() {
	(cd pcprof_data/samples && echo ./*)
}

@test "a run stores its kind, command, status and times" {
	run -3 record sh -c './early; sleep 0.2; exit 3'
	assert_equal "$(stored kind) $(stored exit_status)" 'command 3'
	assert_equal "$(stored command)" "sh -c './early; sleep 0.2; exit 3'"
	cpu=$(($(stored user_ns) + $(stored system_ns)))
	assert_between "$cpu" 45000000 "$(($(stored elapsed_ns) - 100000000))"
	(($(stored elapsed_ns) >= 245000000))
	assert_between "$(stored load_percent)" 0 100
	assert_contains "$output" "$(stored elapsed_ns | awk '{ printf "Time: %.3f s elapsed", $1 / 1e9 }')"

	run -137 record sh -c './early; kill -KILL $$'
	assert_equal "$(stored signal)|$(stored exit_status)" '9|'
	record -d cut --duration=50ms sleep 1000
	assert_equal "$(stored kind cut/samples/current.db)" window
}

@test "--repeat makes one run of each repeat" {
	run -0 record --repeat=3 ./early
	assert_equal "$(stored repeat | xargs)" '1 2 3'
	assert_equal "$(stored kind | xargs)" 'command command command'
	assert_near "$(samples_in symbol before_main)" $((3 * EARLY_DUE))
	assert_contains "$output" 'Mean of 3 runs: '
	assert_contains "$output" "Took $(pcreport --format=json | jq '.events[0].samples') samples"
}

@test "every repeat has the same input, limits and signal settings" {
	ulimit -Sn 100
	printf 'a\nb\n' >input
	# The C library keeps signals 32 and 33 to itself, so the digit that holds 33 is left out.
	probe=(sh -c 'cat; ulimit -n; ls /proc/self/fd
		exec sed -En "s/^(Sig(Blk|Ign):.{8})./\1/p" /proc/self/status')
	once=$("${probe[@]}" <input)
	assert_equal "$(record --repeat=2 "${probe[@]}" <input)" "$once"$'\n'"$once"
	run -1 record --repeat=2 touch ran <<<'from a pipe'
	assert_contains "$output" 'redirect the input from a file'
	[[ ! -e ran ]]
}

@test "a failure or an interrupt ends the repeats, and the runs so far are kept" {
	run -1 record --repeat=5 sh -c './early; mkdir once'
	assert_contains "$output" 'stopped after run 2 of 5, which failed'
	assert_equal "$(stored exit_status | xargs)" '0 1'
	refute_contains "$output" 'Mean of 2'
	run -130 record --repeat=5 sh -c 'trap "exit 0" INT TERM; ./early; kill $PPID; while :; do :; done'
	assert_contains "$output" 'stopped after run 1 of 5'
	assert_equal "$(stored kind)" window
}

@test "a named recording is also the current one, stays, and is never replaced" {
	record --name=base ./early
	base=$(samples_in symbol before_main)
	for _ in 1 2 3; do
		record ./early
	done
	run -1 record --name=base touch ran
	assert_contains "$output" 'session:base already exists'
	assert_equal "$(samples_in symbol before_main session:base)" "$base"
	assert_equal "$(sessions)" './base.db ./current.db ./previous.db ./unnamed-1.db'
	for name in current previous unnamed-9 ../x; do
		run -1 record --name="$name" touch ran
	done
	[[ ! -e ran ]]
}

@test "old recordings stay, up to 20 and 1 GiB" {
	record ./early
	first=$(cksum <pcprof_data/samples/current.db)
	record ./early
	touch pcprof_data/samples/{unnamed-{1..20},mine}.db
	record ./early
	assert_equal "$(cksum <pcprof_data/samples/unnamed-21.db)" "$first"
	[[ ! -e pcprof_data/samples/unnamed-1.db && -e pcprof_data/samples/unnamed-2.db ]]
	truncate -s 1G pcprof_data/samples/unnamed-20.db
	record ./early
	assert_equal "$(sessions)" './current.db ./mine.db ./previous.db ./unnamed-21.db ./unnamed-22.db'
}

@test "a recording with no samples displaces nothing and takes no name" {
	record ./early
	record ./early
	before=$(cksum pcprof_data/samples/*)
	run -0 pcrecord -e CPU_CLOCK:1000000000 --name=empty true
	assert_contains "$output" 'nothing was kept'
	assert_equal "$(cksum pcprof_data/samples/*)" "$before"
}

@test "a third recording and two mistyped commands leave the baseline" {
	record ./early
	base=$(samples_in symbol before_main)
	run ! record ./erly
	run ! record ./erly
	assert_equal "$(samples_in symbol before_main)" "$base"
	record ./early
	record ./early
	assert_equal "$(samples_in symbol before_main session:unnamed-1)" "$base"
}

@test "locks and paths displace a session only if some were seen" {
	need_bpf
	record ./early
	before=$(cksum pcprof_data/samples/*)
	for option in --path=./early:main '--locks --lock-sample=1000000000,0,1'; do
		# shellcheck disable=SC2086 # one of them is two words
		run -0 pcrecord -e CPU_CLOCK:1000000000 $option true
		assert_contains "$output" 'nothing was kept'
		assert_equal "$(cksum pcprof_data/samples/*)" "$before"
	done
	pcrecord -e CPU_CLOCK:1000000000 --path=./early:main ./early
	assert_equal "$(pcreport --paths --format=json | jq '.rows[0].count')" 1
}

@test "time in a kernel that was not sampled is told of once" {
	copy=(dd if=/dev/urandom of=/dev/null bs=1M count=50 status=none)
	run -0 pcrecord -e "$EVENT:0:0:1" --repeat=2 "${copy[@]}"
	assert_equal "$(grep -c 'was in the kernel, which was not sampled' <<<"$output")" 1
	run -0 pcrecord -e "$EVENT:0:0:1" ./early
	refute_contains "$output" 'not sampled'
	need_root
	run -0 record "${copy[@]}"
	refute_contains "$output" 'not sampled'
	need_unprivileged_events
	(($(</proc/sys/kernel/perf_event_paranoid) == 2)) || return 0
	open_to_nobody
	run -0 as_nobody pcrecord -d nobody "${copy[@]}"
	assert_contains "$output" 'which was not sampled. To see it, record with sudo.'
}

@test "-a refuses another command, and --append does not" {
	record ./early
	run -1 record -a touch ran
	assert_contains "$output" "use -s. To add to the session anyway, use --append"
	[[ ! -e ran ]]
	record --append touch ran
	assert_equal "$(stored command | paste -sd,)" './early,touch ran'
}

@test "-o writes only that file, and keeps the one that it replaces" {
	mkdir out
	record -o out/a.db ./early
	first=$(cksum <out/a.db)
	run -0 record -o out/a.db ./early
	assert_contains "$(eval "${output#*Next: }")" before_main
	assert_equal "$(cksum <out/a.old.db)" "$first"
	run -1 record -o out/a.db --path=./early:no_such_function ./early
	assert_equal "$(echo out/* pcprof_data*)" 'out/a.db out/a.old.db pcprof_data*'
}
