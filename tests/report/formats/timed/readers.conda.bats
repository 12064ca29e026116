#!/usr/bin/env bats
# The formats that have a time axis, in Mozilla's profiler-cli and in speedscope.

load ../../../support/helpers
load ../../../support/conda
load ../../../support/timed_sessions

setup() {
	enter_sandbox
	use_conda nodejs=24
	use_npm @firefox-devtools/profiler-cli@0.10.0
	export PROFILER_CLI_SESSION_DIR=$BATS_TEST_TMPDIR/cli PROFILER_CLI_NO_SYMBOLICATE=1
}

teardown() {
	profiler-cli stop --all >/dev/null 2>&1 || true
	leave_sandbox
}

# `load` gives its daemon half a second to start, and leaves it starting if it needs longer.
open_in_profiler() {
	pcreport --format="$1" -o profile
	profiler-cli load profile 3>&- || wait_until profiler-cli thread list
}

threads() {
	profiler-cli thread list --json | jq -c '[.threads[] | [.tid, .name]] | sort'
}

# select_thread TID
select_thread() {
	profiler-cli thread select "$(profiler-cli thread list --json |
		jq -r --argjson tid "$1" '.threads[] | select(.tid == $tid).threadHandle')"
}

self_samples() {
	profiler-cli thread functions --json |
		jq -r '.functions[] | select(.selfSamples > 0) | "\(.name) \(.selfSamples)"' | xargs
}

# open_in_speedscope FORMAT: the text of its table of functions, for the thread that it opens.
open_in_speedscope() {
	pcreport --format="$1" -o profile
	echo "speedscope.loadFileFromBase64('profile', '$(base64 -w0 profile)')" >load.js
	chromium --headless --no-sandbox --user-data-dir="$PWD/chromium" --enable-unsafe-swiftshader \
		--disable-background-networking --host-resolver-rules='MAP * ~NOTFOUND' \
		--window-size=1200,800 --virtual-time-budget=20000 --dump-dom \
		"file://$NPM_PACKAGE/dist/release/index.html#localProfilePath=$PWD/load.js&view=sandwich" \
		2>/dev/null | sed -n '/<body/,$p' | sed 's/<[^>]*>/ /g' | tr -s ' \n' ' '
}

@test "the Firefox Profiler has the threads, the totals, the categories and the times" {
	make_timed_session
	open_in_profiler firefox
	assert_equal "$(threads)" '[[7,"server"],[8,"io worker"]]'
	select_thread 8
	assert_equal "$(self_samples)" 'stall 150 copy_page 50'
	assert_equal "$(profiler-cli thread samples --json |
		jq -r '.categoryBreakdown.categories[] | .name, .samples' | xargs)" 'User 150 Kernel 50'
	profiler-cli zoom push 0.5995,0.8095
	assert_equal "$(self_samples)" 'stall 50 copy_page 10'
}

@test "the Firefox Profiler finds a real program's hot line" {
	build_workload hot_line hot_line.c
	pcrecord -g -e CPU_CLOCK ./hot_line 0.3
	open_in_profiler firefox
	local handle
	handle=$(profiler-cli thread functions --json | jq -r '.functions[] | select(.name == "stir").functionHandle')
	run -0 profiler-cli function annotate "$handle" --json
	assert_contains "$output" hot_line.c
	assert_equal "$(jq '[.. | objects | select(.lineNumber)] | max_by(.selfSamples).lineNumber' <<<"$output")" \
		"$(grep -n '/\* HOT' "$WORKLOADS/hot_line.c" | cut -d: -f1)"
}

@test "the Firefox Profiler's reader of perf's text has the same" {
	make_timed_session
	open_in_profiler perf-script
	assert_equal "$(threads)" '[[7,"server"],[8,"io worker"]]'
	select_thread 8
	assert_equal "$(self_samples)" 'stall 150 copy_page 50'
	# This reader's axis begins at the first sample, which is at 0.1 s.
	profiler-cli zoom push 0.4995,0.7095
	assert_equal "$(self_samples)" 'stall 50 copy_page 10'
}

@test "odd names lose no thread and no sample" {
	make_hostile_threads
	for format in firefox perf-script; do
		open_in_profiler $format
		assert_equal "$(threads | jq -c 'map(.[0])')" '[7,8,9]'
		select_thread 9
		assert_equal "$(self_samples)" '__proto__ 4'
		profiler-cli stop --all
	done
}

@test "speedscope's page opens the busiest thread, with its times" {
	need_program chromium
	use_npm speedscope@1.25.0
	make_timed_session
	run -0 open_in_speedscope speedscope
	assert_contains "$output" 'io worker (server 7/8)'
	assert_contains "$output" '150.00ms (75%) 150.00ms (75%) stall'
	assert_contains "$output" '50.00ms (25%) 50.00ms (25%) copy_page'
}
