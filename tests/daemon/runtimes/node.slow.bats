#!/usr/bin/env bats
# Node under pcrecord, with no flags from the user.

load ../../support/node

setup() {
	need_program node
	enter_node_sandbox
}

teardown() {
	[[ ! -s out ]] || rm -f "$(node_map)"
	leave_sandbox
}

@test "a script that npm starts has JavaScript names, and leaves no files" {
	check_node_through_npm
}

@test "the program meets no log, in its directory or in its output" {
	check_node_is_undisturbed
}

@test "a worker has JavaScript names" {
	check_node_worker
}

@test "WebAssembly has names" {
	check_node_wasm
}

@test "interpreted functions have frames" {
	check_node_interpreted
}

@test "the user's NODE_OPTIONS still apply" {
	NODE_OPTIONS='--title="my own"' record node "$NODE_SHAPES" 0.1 >out
	assert_contains "$(<out)" "my own"
	assert_contains "$(pcreport -l 2>/dev/null)" shapes.js
	node_left_nothing
}

@test "a map or a log that the user asks for is kept" {
	echo "node --perf-basic-prof $NODE_SHAPES 0.3" >map.sh
	record sh map.sh >out
	[[ -s $(node_map) ]]
	rm "$(node_map)"
	record node --prof "$NODE_SHAPES" 0 >out
	grep -q profiler,begin isolate-*
}

@test "no files are left when pcrecord is killed" {
	background pcrecord node "$NODE_SHAPES" 0 go >out 2>record.log
	local recorder=$!
	wait_until test -s out
	stop_on_leaving "$(head -n 1 out)"
	grep -q shapes.js tmp/pcprof-*/perf-*.map
	assert_equal "$(stat -c %a tmp/pcprof-*/perf-*.map)" 600
	kill -KILL "$recorder"
	wait_until node_left_nothing
}

@test "no files are left when every process is told to stop, as systemd does" {
	TMPDIR=tmp background pcrecord node "$NODE_SHAPES" 0 go >out 2>record.log
	local recorder=$!
	wait_until test -s out
	grep -q shapes.js tmp/pcprof-*/perf-*.map
	pkill -TERM -P "$recorder"
	wait "$recorder" || true
	node_left_nothing
}

@test "a Node that generates no code is left as it is" {
	assert_equal "$(pcrecord -g node --jitless -p process.env.NODE_OPTIONS 2>record.log)" undefined
	pcrecord -g node --jitless -p process.pid >out
	node_left_nothing
}

@test "a Node that starts after the recording runs as usual, and leaves no files" {
	pcrecord sh -c 'export -p' >environment
	sh -c '. ./environment; node -p process.pid' >out
	[[ $(<out) =~ ^[0-9]+$ ]]
	node_left_nothing
}

@test "a Node that may not load addons runs as usual" {
	local flag
	for flag in --no-addons --permission --experimental-permission; do
		node "$flag" -e 0 2>/dev/null || continue
		assert_equal "$(pcrecord node "$flag" -p 6*7 2>record.log)" 42
	done
}

@test "so does one with a policy or a snapshot" {
	echo 'console.log(42)' >answer.js
	echo '{"resources": {"./answer.js": {"integrity": true}}}' >policy.json
	if node --experimental-policy=policy.json answer.js &>/dev/null; then
		assert_equal "$(pcrecord node --experimental-policy=policy.json answer.js 2>record.log)" 42
	fi
	echo 'globalThis.saved = 42' >save.js
	echo 'console.log(saved)' >show.js
	node --snapshot-blob saved.blob --build-snapshot save.js &>/dev/null || skip "needs Node 18.8"
	assert_equal "$(pcrecord node --snapshot-blob saved.blob show.js 2>record.log)" 42
}

@test "code has names when TMPDIR is missing, and in each of two nested recordings" {
	TMPDIR=/nonexistent pcrecord pcrecord -o inner.db node "$NODE_SHAPES" 0.5 >out 2>record.log
	assert_contains "$(pcreport -l)" shapes.js
	assert_contains "$(pcreport -l inner.db)" shapes.js
}

@test "children between fork and exec bring no warning" {
	pcrecord -g node -e "for (let i = 0; i < 200; i++) child_process.execFileSync('true')" 2>record.log
	refute_contains "$(<record.log)" "no names"
}

@test "a Node that is started without the addon brings a warning" {
	record env -u NODE_OPTIONS node "$NODE_SHAPES" 0.3 >out 2>record.log
	assert_contains "$(<record.log)" "JavaScript has no names"
}

@test "an attach that cannot name the code says what to restart with" {
	background node "$NODE_SHAPES" 0.3 go >out
	local node=$!
	wait_until test -s out
	attach "$node"
	assert_contains "$(<record.log)" "NODE_OPTIONS='--perf-basic-prof"
}
