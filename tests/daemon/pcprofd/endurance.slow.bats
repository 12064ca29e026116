#!/usr/bin/env bats
# The collector's memory and descriptors stay bounded, however much passes through it.

load ../../support/helpers

setup() {
	enter_sandbox
	# Freed memory would otherwise pile up in the sanitizer's quarantine.
	export ASAN_OPTIONS=${ASAN_OPTIONS:-}:quarantine_size_mb=1
}

teardown() {
	leave_sandbox
}

# assert_steady: the output of feed-collector shows little growth in its second half, and no sample lost.
assert_steady() {
	local fed half_kb half_fds late_kb end_kb end_fds
	read -r _ half_kb half_fds <<<"${lines[1]}"
	read -r _ late_kb _ <<<"${lines[2]}"
	read -r fed end_kb end_fds <<<"${lines[3]}"
	# Slices that wait for a busy disk or CPU can raise any one reading.
	assert_between $((late_kb < end_kb ? late_kb : end_kb)) 0 $((half_kb + 6144))
	assert_between "$end_fds" 0 $((half_fds + 2))
	assert_equal "$(sqlite3 fed.db 'SELECT sum(samples) FROM image_samples')" "$fed"
}

@test "100,000 short processes of 20,000 programs" {
	run -0 feed-collector fed.db 200 2 1000 500 20000 1
	assert_steady
}

@test "a month" {
	run -0 feed-collector fed.db $((30 * 86400)) 2 50 4 50 600
	assert_steady
}

@test "a recorder meets more real binaries than it may have descriptors, and names them all" {
	build_workload model lives/named.c -DNAME=alpha -Wl,--build-id=none
	for number in {1..200}; do
		{ cat model && echo "$number"; } >"copy$number"
	done
	chmod +x copy*
	# shellcheck disable=SC2016 # for the inner shell
	(ulimit -n 128 && pcrecord -e CPU_CLOCK:250007 bash -c 'for copy in ./copy*; do $copy 0.004; done >/dev/null')
	# A stray sample in the head of the PLT has no name. A file that was not read has a dozen or more.
	pcreport -l --format=json |
		jq -r '.rows[] | select((.image | test("/copy")) and .samples[0] > 1) | .symbol' >names
	refute_contains "$(<names)" '(no symbols)'
	# After a slow interrupt the kernel may hold its timer back for longer than a program runs.
	assert_between "$(grep -cx alpha names)" 150 200
}
