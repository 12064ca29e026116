#!/usr/bin/env bats
# Real programs, recorded and reported: the names and lines must be the ones that they were given.
# shellcheck disable=SC2154 # bats sets stderr

load ../../support/helpers
load ../../support/names

setup() {
	enter_sandbox
}

teardown() {
	leave_sandbox
}

record() {
	pcrecord -e CPU_CLOCK:250007 "$@" >/dev/null
}

hottest() {
	pcreport -l --format=json mode:user "$@" | jq -r '.rows | max_by(.samples[0]).symbol'
}

# The workload spends as long in each of these, two of which share a name.
assert_even_split() {
	assert_equal "$(pcreport -l --format=json mode:user "$@" | jq -r '
		([.rows[].samples[0]] | add) as $all |
		[.rows[] | select(.samples[0] > $all / 10).symbol] | sort | join(" ")')" \
		"aliased twin twin with_inlines"
}

# Most of the workload's time is in the loop of spin.h.
assert_hot_line() {
	local line
	line=$(line_of "$WORKLOADS/spin.h" 'i < 300000')
	[[ $(pcreport --lines --format=json mode:user "$@" |
		jq -r '.rows | max_by(.samples[0]) | "\(.file):\(.line)"') =~ ^$WORKLOADS/spin.h:($line|$((line + 1)))$ ]]
}

@test "every linker's layout gives the same names and lines" {
	need_program ld.lld
	need_program mold
	for flags in -fuse-ld=bfd -fuse-ld=lld -fuse-ld=mold -no-pie -static-pie -static; do
		echo "$flags"
		build_names program $flags
		record ./program 0.06
		assert_even_split
		assert_hot_line
	done
}

@test "a 32-bit program" {
	build_names program -m32 && ./program || skip "cannot run 32-bit programs"
	record ./program 0.06
	assert_even_split
	assert_hot_line
}

@test "a stripped library's static function is not blamed on the export before it" {
	build_workload libother.so names/other.c -shared -fPIC -fno-toplevel-reorder
	split_debug libother.so
	build_workload program names/main.c "$PWD/libother.so"
	record ./program 0.06
	assert_equal "$(hottest "lib-image:$PWD/libother.so")" "libother.so+0x$(address_of libother.so.debug twin)"
	install_debug libother.so.debug
	assert_even_split
}

@test "--image-path supplies the debug build of a stripped program, and no other build" {
	mkdir right wrong
	build_names right/program
	build_names wrong/program -O1
	strip -o program right/program
	record ./program 0.06
	assert_contains "$(hottest --image-path=wrong)" program+0x
	assert_even_split --image-path=wrong,right
	assert_hot_line --image-path=wrong,right
}

# A timer seldom lands on a stub's one instruction; a page fault there is certain.
@test "a PLT stub" {
	build_workload program names/cold_stub.c -fno-builtin -Wl,-z,now
	pcrecord -e page-faults:1 ./program
	assert_between "$(samples_in symbol strlen@plt)" 100 101
}

@test "IFUNC and the vdso" {
	build_workload program names/stubs.c -fno-builtin
	record ./program 0.3
	assert_contains "$(hottest 'lib-image:*vdso*')" clock_gettime
	assert_contains "$(pcannotate -a 'lib-image:*vdso*')" "clock_gettime total:"
	if [[ $(symbolize about "$(gcc -print-file-name=libc.so.6)") == *full ]]; then
		assert_contains "$(pcreport -l 'lib-image:*libc.so*')" __strlen_
	fi
}

@test "C++" {
	WORKLOAD_CC=g++ build_workload program names/language.cc
	record ./program
	assert_contains "$(hottest)" "(anonymous namespace)::hot(std::vector<std::__cxx11::basic_string<char"
	assert_equal "$(hottest -D smart)" "(anonymous namespace)::hot(vector<string> const&)"
	assert_contains "$(hottest -D none)" _ZN12_GLOBAL__N_13hot
}

@test "Rust, in both schemes" {
	need_program rustc
	for scheme in legacy v0; do
		RUSTC_BOOTSTRAP=1 rustc -g -O -Zunstable-options -Csymbol-mangling-version=$scheme -o program "$NAMES/language.rs"
		record ./program
		[[ $(hottest) =~ ^\<?language::work::Counter\<(T|u32)\>\>?::hot$ ]]
		assert_contains "$(pcreport --files mode:user)" language.rs
	done
}

@test "D" {
	need_program gdc
	gdc -O2 -g -o program "$NAMES/language.d"
	record ./program
	assert_equal "$(hottest)" "language.hot(ulong)"
}

@test "Go, stripped or not" {
	need_program go
	export GOCACHE=$BATS_FILE_TMPDIR/go GOFLAGS=
	go build -o program "$NAMES/language.go"
	record ./program
	assert_equal "$(hottest)" "main.(*counter).hot"
	assert_contains "$(pcreport --files mode:user)" language.go
	strip program
	record ./program
	assert_equal "$(hottest)" "main.(*counter).hot"
}

@test "inlined calls are frames, also from an archive of split DWARF and of dwz" {
	need_program dwz
	mkdir split shared
	(cd split && build_names program -gsplit-dwarf)
	(cd shared && build_names program && cp program sibling && dwz -m common.debug program sibling)
	for directory in split shared; do
		record -g $directory/program 0.03
		pcarchive -o kept-$directory
		rm -r $directory
		assert_contains "$(pcreport --format=folded archive:kept-$directory)" \
			";main;with_inlines;outer_helper;inner_helper;spin "
		assert_hot_line archive:kept-$directory
	done
}

@test "a call graph has the same inlined functions whether or not lines are read" {
	local graph='[.rows[] | [.symbol, .samples, .total, ([.callers[].symbol] | sort)]] | sort'
	build_names program -gz=zlib
	record -g ./program 0.03
	run -0 --separate-stderr pcreport -c --format=json
	assert_contains "$output" '"symbol": "inner_helper"'
	assert_equal "$(jq -c "$graph" <<<"$output")" "$(pcreport -c -g --format=json | jq -c "$graph")"
	assert_contains "$(pcreport -c -g -i inner_helper)" ".h:"
}

@test "a damaged debug file costs its own lines and no more" {
	build_names program
	split_debug program
	install_debug program.debug
	record ./program 0.06
	truncate -s 3000 "$INSTALLED"
	assert_even_split
	run -0 --separate-stderr pcreport --lines
	assert_contains "$stderr" "$INSTALLED is truncated or damaged"
}

@test "a session that has moved keeps its names without the binary" {
	mkdir tree
	build_names tree/program
	record tree/program 0.06
	pcreport -l >before
	cp pcprof_data/samples/current.db copy.db
	rm -r tree pcprof_data
	diff before <(pcreport -l session:./copy.db)
}

@test "a debug file that comes after the binary has gone gives names and lines" {
	build_names program -fuse-ld=lld || skip "needs lld"
	split_debug program
	record ./program 0.06
	rm program
	install_debug program.debug
	assert_even_split
	assert_hot_line
}

has_samples() {
	[[ $(pcreport -l 2>/dev/null) == *twin* ]]
}

@test "a session that is being written is archived as one file, with -x leaving libraries out" {
	build_workload libother.so names/other.c -shared -fPIC
	build_workload program names/main.c "$PWD/libother.so"
	background ./program 60
	background pcrecord -g -e CPU_CLOCK -p $!
	wait_until has_samples
	pcarchive -x -o kept
	assert_equal "$(ls kept/var/lib/pcprof/samples)" current.db
	assert_equal "$(find kept -name program -o -name 'lib*.so*')" "kept$PWD/program"
	assert_hot_line archive:kept
	assert_contains "$(pcarchive -l)" /libc.so
}

# serve DIRECTORY|--stall: a debuginfod server on the loopback, which logs to the file `requests`.
serve() {
	need_program python3
	grep -q 'define HAVE_DEBUGINFOD' "$BUILD_DIR/config.h" || skip "built without debuginfod"
	background python3 "$SOURCE_DIR/tests/tools/debuginfod-mock.py" "$1" port requests
	wait_until test -s port
	DEBUGINFOD_URLS=http://127.0.0.1:$(<port)
	export DEBUGINFOD_URLS DEBUGINFOD_CACHE_PATH=$PWD/cache no_proxy=127.0.0.1
}

@test "debuginfod is asked only on request, and only for sampled images" {
	build_names program
	split_debug program
	mkdir -p "served/buildid/$(build_id_of program)"
	mv program.debug "served/buildid/$(build_id_of program)/debuginfo"
	serve served
	record ./program 0.06
	pcreport --lines >/dev/null
	pcannotate -a -s >/dev/null
	assert_equal "$(<requests)" ""
	assert_even_split --debuginfod "lib-image:$PWD/program"
	assert_hot_line --debuginfod "lib-image:$PWD/program"
	assert_equal "$(<requests)" "/buildid/$(build_id_of program)/debuginfo"
}

@test "a debuginfod server that never answers is given up, once" {
	build_names program -s
	serve --stall
	record ./program 0.03
	DEBUGINFOD_TIMEOUT=1 run -0 --separate-stderr pcreport --lines --debuginfod
	assert_contains "$stderr" "going on without debuginfod: no answer came within 1 seconds"
	assert_equal "$(wc -l <requests)" 1
}

@test "clang's code has lines without an address index, alone and beside gcc's" {
	need_program clang
	WORKLOAD_CC=clang build_names program
	gcc -O2 -g -D_GNU_SOURCE -I"$SOURCE_DIR" -c "$NAMES/other.c"
	WORKLOAD_CC=clang build_workload mixed names/main.c other.o
	for program in program mixed; do
		record "./$program" 0.06
		assert_even_split
		assert_hot_line
	done
}

@test "MiniDebugInfo names a stripped program, and the session keeps the names" {
	need_program xz
	build_names program
	split_debug program
	strip --strip-debug program.debug
	xz program.debug
	objcopy --add-section .gnu_debugdata=program.debug.xz program
	record ./program 0.06
	rm program program.debug.xz
	assert_even_split
}

@test "a clone has its own row, names its parent, and is chosen with it" {
	build_names program
	objcopy --redefine-sym with_inlines=twin.part.0.cold program
	record ./program 0.06
	assert_equal "$(pcreport -l -i twin --format=json |
		jq -r '[.rows[] | "\(.symbol):\(.clone_of)"] | sort | join(" ")')" \
		"twin.part.0.cold:twin twin:null twin:null"
	refute_contains "$(pcreport -l -e twin)" twin
}

@test "a binary that is cut short during a report ends it with a message" {
	build_names program
	record ./program 0.06
	build_workload truncate.so names/truncate.c -shared -fPIC
	run -1 env LD_PRELOAD=./truncate.so ASAN_OPTIONS=verify_asan_link_order=0 pcreport --lines -x
	assert_contains "$output" 'was cut short while it was being read'
}

@test "a recording that is named as perf names it is read, or gets the right spelling" {
	build_names program
	record ./program 0.06
	printf PERFILE2 >perf.data
	run -1 pcreport -i perf.data
	assert_contains "$output" 'cannot import ./perf.data'
	assert_equal "$(pcreport -n pcprof_data)" "$(pcreport -n --session-dir=pcprof_data)"
	run -1 pcreport --session-dir=pcprof_data/samples/current.db
	assert_contains "$output" session:pcprof_data/samples/current.db
	run -1 pcreport --session-dir=pcprof_data/samples
	assert_contains "$output" 'the directory that holds samples/'
}
