#!/usr/bin/env bats
# Each stored setting, from pcontrol through the daemon to a report.

load ../../support/helpers
load ../../support/control

setup_file() {
	build_control_workloads
	build_workload libshares.so shares.c -DLIBRARY -shared -fPIC
	build_workload shares shares.c "$PWD/libshares.so"
}

setup() {
	need_root
	enter_sandbox
	SHARES=$BATS_FILE_TMPDIR/shares
	LIBRARY=$BATS_FILE_TMPDIR/libshares.so
}

teardown() {
	leave_daemon_sandbox
}

# profile OPTIONS...: this shell and its children, while they run library, program and kernel code.
profile() {
	pcontrol --reset
	pcontrol --start --event="$EVENT" --pid=$$ "$@" >/dev/null
	"$SHARES" >/dev/null
	dd if=/dev/zero of=/dev/null bs=1M count=1000 status=none
	pcontrol --shutdown >/dev/null
	pcreport --format=json >rows
}

# has_row APP IMAGE, by the ends of their names.
has_row() {
	jq -e --arg app "$1" --arg image "$2" \
		'any(.rows[]; (.app | endswith($app)) and (.image | endswith($image)))' rows
}

@test "--separate decides who is charged for libraries and the kernel" {
	profile --separate=none
	has_row "$LIBRARY" "$LIBRARY"
	run ! has_row "$SHARES" "$LIBRARY"
	profile --separate=lib
	has_row "$SHARES" "$LIBRARY"
	has_row vmlinux vmlinux
	run ! has_row /dd vmlinux
	profile --separate=kernel --no-vmlinux
	has_row "$SHARES" "$LIBRARY"
	has_row /dd no-vmlinux
}

@test "--separate adds threads and CPUs" {
	for modes in 'thread:[true,false]' 'cpu:[false,true]' 'all:[true,true]'; do
		profile --separate="${modes%:*}"
		assert_equal "$(jq -c '.rows[0] | [has("tid"), has("cpu")]' rows)" "${modes#*:}"
	done
}

@test "--image keeps a file, and what --separate charges to it" {
	profile --image="$SHARES"
	assert_equal "$(jq -r '[.rows[].app] | unique[]' rows)" "$SHARES"
	has_row "$SHARES" "$LIBRARY"
	profile --image="$LIBRARY"
	assert_equal "$(jq -r '[.rows[].image] | unique[]' rows)" "$LIBRARY"
}

@test "--callgraph sets the depth of stacks" {
	profile --callgraph=64
	assert_contains "$(pcreport --format=folded "$SHARES")" ';main;in_library'
	profile --callgraph=2
	stacks=$(pcreport --format=folded "$SHARES")
	assert_contains "$stacks" ';[truncated];main;in_library'
	refute_contains "$stacks" ';_start;'
}

@test "with stacks, a program keeps its time in the kernel, and only while they are on" {
	profile --callgraph=64
	# Nearly all of dd's time goes to the kernel's clearing of its buffer.
	all=$(samples_in app dd)
	assert_between "$(samples_in image vmlinux image:dd)" $((all * 2 / 3 + 1)) "$all"
	profile --callgraph=0
	assert_equal "$(samples_in image vmlinux image:dd)" 0
}

@test "hidden kernel addresses are reported at the start, and cost only names" {
	hidden=(setpriv --bounding-set=-syslog)
	[[ $("${hidden[@]}" head -n 1 /proc/kallsyms) == 0000000000000000* ]] ||
		skip 'kernel addresses are visible to everyone'
	start_worker
	run -0 --separate-stderr "${hidden[@]}" pcontrol --start --event="$EVENT" --pid="$WORKER"
	assert_contains "$stderr" kptr_restrict
	work 0.05
	pcontrol --shutdown
	assert_near "$(worked)" "$DUE"
}

@test "an ordinary user runs a daemon for their own process, in their own home" {
	need_unprivileged_events
	open_to_nobody
	export PCPROF_DIR=$PWD/home
	cp "$BATS_FILE_TMPDIR/early" .
	# shellcheck disable=SC2016 # for the inner shell
	as_nobody sh -c 'pcontrol --start --event="$0" --pid=$$ && ./early' "$EVENT"
	pcontrol --shutdown
	assert_near "$(samples_in symbol before_main)" $((50000 / PERIOD_US))
}
