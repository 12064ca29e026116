#!/usr/bin/env bats
# Code paths in a session. Only our own processes are probed; tests/guest/paths.bats does the kernel.
# shellcheck disable=SC2154 # bats sets stderr
load ../../../support/helpers
load ../../../support/paths

setup_file() {
	cd "$BATS_FILE_TMPDIR" || return
	build_with_libpc counted counted.c -DWITH_USDT "$LIBPC_DIR/libpc.a"
	export COUNTED=$PWD/counted
}

setup() { enter_sandbox; }
teardown() { leave_sandbox; }

@test "counters reach the session from children that are brief, fork or crash" {
	pcrecord sh -c "$COUNTED pin=0 work=10 fork work=4 crash exit size=1000 reset crash; true"
	assert_equal "$(path_figure work '"\(.count) \(.bytes) \(.min_bytes) \(.max_bytes) \(.source)"')" \
		"15 1065 1 1000 libpc"
	assert_equal "$(path_figure work .count cpu:0) $(path_figure work .count cpu:1)" "15 "
	assert_equal "$(path_figure work .count counted)" 15
	assert_between "$(path_figure work .probe_cost_ns)" 2 2e3
}

@test "with eight threads on two CPUs, counts plus discards and bytes are exact" {
	need_two_cpus
	pcrecord taskset -c 0,1 "$COUNTED" threads=200000 migrate
	assert_equal "$(path_figure work '"\(.count + .discarded) \(.bytes / .count)"')" "1600000 100"
	assert_equal "$(path_figure move '"\(.count) \(.discarded) \(.min_ns)"')" "0 1 null"
}

@test "libpc, uprobes and USDT agree on counts, bytes and a millisecond" {
	need_path_probes
	pcrecord --path="$COUNTED:work,bytes=ret" --path="$COUNTED:wait_a_millisecond" \
		--path="marked,begin=usdt:$COUNTED:test:begin,end=usdt:$COUNTED:test:end,bytes=arg1" \
		"$COUNTED" pin=0 work=100 threads=50 wait=20
	assert_equal "$(path_figure work '"\(.source) \(.count) \(.bytes)"' | sort | xargs)" \
		"libpc 500 45050 uprobe 500 90100"
	assert_equal "$(path_figure marked '"\(.source) \(.count) \(.bytes)"')" "usdt 500 45050"
	assert_between "$(path_figure wait .min_ns)" 0.998e6 1.02e6
	assert_between "$(path_figure wait_a_millisecond .min_ns)" 1e6 1.1e6
	assert_between "$(path_figure marked .probe_cost_ns)" 50 5e4
	assert_contains "$(pcreport --paths)" "Cost of uprobe: "
}

@test "a path that cannot be measured is refused by name, with the reason" {
	need_path_probes
	refused() {
		run -1 --separate-stderr pcrecord --path="$1" touch ran
		assert_contains "$stderr" "cannot measure $1"
		assert_contains "$stderr" "$2"
		[[ ! -e ran ]]
	}
	refused no_such_kernel_function "no such function"
	refused "$COUNTED:absent" "no function named absent"
	refused /no/such/file:main "No such file"
	refused /etc/passwd:main "not an ELF"
	refused "$COUNTED:work,bytes=arg7" "arg1 to arg6"
	refused "$COUNTED:a::b" "mangled"
	refused kfree,bytes=ret "not an integer"
	refused kfree,bytes=arg2 "takes 1 argument"
	refused tp:syscalls:sys_enter_read "markers come in pairs"
	refused x,begin=tp:a:b "NAME,begin=MARKER,end=MARKER"
	refused "x,begin=usdt:$COUNTED:test:no,end=usdt:$COUNTED:test:end" "it has test:"
	refused "x,begin=usdt:$COUNTED:test:begin,end=usdt:$COUNTED:test:end,bytes=arg2" "neither marker"
}

@test "the daemon's files show the present, and are zeroed at once" {
	need_root
	background "$COUNTED" pin=0 size=9999 pause=1 work=10 pause=2 size=5 pause=3 size=6 pause=4 >said
	until_paused 1
	pcontrol --start --pid=$!
	touch 1 && until_paused 2
	assert_contains "$(cat "$PCPROF_DIR/perf/all")" " 55b(1b/6b/10b)"
	assert_equal "$(passes_in work <"$PCPROF_DIR/perf/0")" 10
	cat "$PCPROF_DIR/perf/reset"
	assert_equal "$(passes_in work <"$PCPROF_DIR/perf/all")" 10
	assert_equal "$(stat -c %a "$PCPROF_DIR"/perf/{.,all,0,reset} | xargs)" "700 600 600 600"

	echo 1 >"$PCPROF_DIR/perf/reset"
	assert_equal "$(cat "$PCPROF_DIR/perf/all")" ""
	touch 2 && until_paused 3
	assert_contains "$(cat "$PCPROF_DIR/perf/all")" " 5b(5b/5b/5b)"
	pcontrol --dump
	assert_equal "$(path_figure work '"\(.count) \(.max_bytes)"')" "11 10"

	pcontrol --reset
	touch 3 && until_paused 4
	assert_contains "$(cat "$PCPROF_DIR/perf/all")" " 6b(6b/6b/6b)"
	pcontrol --shutdown
	assert_equal "$(path_figure work '"\(.count) \(.min_bytes) \(.max_bytes)"')" "1 6 6"
	assert_between "$(path_figure work .probe_cost_ns)" 2 2e3
	[[ ! -e $PCPROF_DIR/perf ]]
}

@test "reports sum the CPUs, take percentiles from the histogram, and keep names as text" {
	make-session s.db <<-'END'
		property key=paths.fentry.cost_ns value=120
		property key=paths.fentry.floor_ns value=40
		path name=alloc_pages app=/bin/a cpu=0 source=1 count=297540 total_ns=189331204 min_ns=96 max_ns=1000 byte_count=297540 bytes=1240000000 min_bytes=4096 max_bytes=16384 histogram=57:290000,63:7540
		path name=alloc_pages app=/bin/a cpu=1 source=1 count=2 total_ns=68796 min_ns=96 max_ns=68700 histogram=36:1,112:1
		path name="=\x1b[2J" app=/bin/a cpu=1 discarded=3
	END
	run -0 pcreport --paths -n session:./s.db
	assert_equal "$(tr -s ' ' <<<"${lines[0]}")" \
		"alloc_pages 297542 189.4ms(96ns/637ns/68.7us) 1.2gb(4.1kb/4.2kb/16.4kb)"
	assert_equal "$(tr -s ' ' <<<"${lines[1]}")" '=\x1b[2J 0 3 discarded'
	assert_between "$(path_figure alloc_pages .median_ns session:./s.db)" 576 639
	assert_between "$(path_figure alloc_pages .p99_ns session:./s.db)" 960 1023
	assert_equal "$(path_figure alloc_pages .count session:./s.db cpu:1)" 2
	run -0 pcreport --paths session:./s.db
	assert_contains "$output" "Cost of fentry: 120ns for each pass; an empty path reads 40ns"
	assert_contains "$output" "Cost of libpc: not measured"
	run -0 pcreport --paths --format=csv session:./s.db
	assert_contains "${lines[0]}" name,count,discarded,total_ns,min_ns,max_ns,bytes,median_ns,p99_ns
	assert_contains "${lines[2]}" "'="
	run -1 pcreport --paths session:./s.db cpu:7
}
