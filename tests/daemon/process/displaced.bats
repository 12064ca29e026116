#!/usr/bin/env bats
# Code that is not where its file says, or that another process has listed, has names and stacks.

load ../../support/helpers
load ../../support/lives
load ../../support/stacks

setup_file() {
	cd "$BATS_FILE_TMPDIR" || return
	build_workload libmover.so displaced/mover.c -shared -fPIC
	build_workload libwork.so displaced/work.c -shared -fPIC -Wl,-Bsymbolic
	cp libwork.so libplugin.so
	build_workload whole displaced/runner.c "$WORKLOADS/displaced/work.c"
	build_workload linked displaced/runner.c -L. -lwork -Wl,-rpath,"$PWD"
}

setup() {
	enter_sandbox
	cp "$BATS_FILE_TMPDIR"/{whole,linked,libplugin.so} .
	MOVER=LD_PRELOAD=$BATS_FILE_TMPDIR/libmover.so
}

teardown() {
	[[ ! -e maps ]] || xargs rm -f <maps
	leave_sandbox
}

# assert_work_in IMAGE
assert_work_in() {
	pcreport --format=folded >folded
	assert_stacks folded . "$FROM_MAIN;repeat;outer;(heavy|light)" 0.7
	assert_equal "$(samples_in symbol heavy lib-image:"$1")" "$(samples_in symbol heavy)"
	assert_at_least "$(samples_in symbol heavy)" "$(samples_in symbol light)"
}

@test "a program's code on anonymous memory is still the program's" {
	record -g env "$MOVER" MOVE= ./whole
	assert_work_in "$PWD/whole"
}

@test "so is a library's, also in a memory file" {
	record -g env "$MOVER" MOVE=libwork ./linked
	assert_work_in '*/libwork.so'
	record -g sh -c "$MOVER MOVE=libwork MOVE_WITH=memfd ./linked"
	assert_work_in '*/libwork.so'
}

@test "code that moved before an attach is found" {
	need_root
	local layout
	for layout in separate-code noseparate-code; do
		rm -f ready go
		build_workload whole displaced/runner.c "$WORKLOADS/displaced/work.c" -Wl,-z,$layout
		background env "$MOVER" MOVE= ./whole wait
		wait_until test -e ready
		attach $! -g
		assert_work_in "$PWD/whole"
	done
}

@test "moved code is known in an import" {
	need_program perf
	perf record -q -N --no-bpf-event -e cpu-clock:u --call-graph=dwarf -F 500 env "$MOVER" MOVE= ./whole ||
		skip "perf cannot record here"
	pcimport perf.data
	assert_work_in "$PWD/whole"
}

@test "node's code on large pages is still node's" {
	need_program node
	record node --use-largepages=silent -e 'for (let i = 0; i < 1e5; i++) JSON.parse(JSON.stringify({ i }))'
	assert_between "$(samples_in image '[anon]')" 0 $(($(samples_in app node mode:user) / 3))
}

@test "other code where a library was does not get its names" {
	record ./whole reuse ./libplugin.so
	assert_at_least "$(samples_in image '[anon]')" 600
	assert_absent outer
}

outer_address() {
	nm libplugin.so | awk '$3 == "outer" { print $1 }'
}

@test "a library in a zip has names, stacks and lines, also in an archive of the session" {
	need_program python3
	python3 - <<-'END'
		import struct, zipfile
		with zipfile.ZipFile("app.zip", "w") as archive:
		    for name, source in ("lib/other.so", "whole"), ("lib/plugin.so", "libplugin.so"):
		        entry = zipfile.ZipInfo(name)
		        padding = -(archive.fp.tell() + 30 + len(name) + 4) % 65536
		        entry.extra = struct.pack("<HH", 0xD935, padding) + bytes(padding)
		        print(archive.fp.tell() + 34 + len(name) + padding, file=open("start", "w"))
		        archive.writestr(entry, open(source, "rb").read())
	END
	local address
	address=$(outer_address)
	rm libplugin.so
	record -g ./linked member app.zip "$(<start)" "$address"
	assert_work_in "$PWD/app.zip!/lib/plugin.so"
	assert_contains "$(pcreport -l --debug-info | grep heavy)" work.c:
	assert_contains "$(pcannotate --assembly -i heavy)" "<heavy>:"
	pcarchive -o kept
	rm app.zip
	assert_contains "$(pcreport -l --debug-info archive:kept | grep heavy)" work.c:
}

@test "a library that is appended to its program has names and stacks" {
	truncate -s 1M linked
	cat libplugin.so >>linked
	record -g ./linked member linked 1048576 "$(outer_address)"
	assert_work_in "$PWD/linked!/0x100000"
}

@test "generated code has the names that the parent or a sibling listed" {
	local mode
	for mode in fork sibling; do
		record ./whole $mode >>maps
		assert_spun inherited 0.3
	done
}

@test "generated code keeps its names after the parent has ended" {
	record sh -c './whole orphan >maps; until [ -e done ]; do sleep 0.1; done'
	assert_spun inherited 0.3
}
