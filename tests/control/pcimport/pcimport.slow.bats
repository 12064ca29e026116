#!/usr/bin/env bats
# Each kind of recording that perf makes, against perf's own reading of it.

load ../../support/helpers
load ../../support/import
load ../../support/stacks

setup_file() {
	build_workload "$BATS_FILE_TMPDIR/stacks" stacks.c -g0 -fomit-frame-pointer
}

setup() {
	enter_sandbox
	cp "$BATS_FILE_TMPDIR/stacks" .
}

teardown() {
	leave_sandbox
}

# Reads folded stacks. Keeps the workload's own function names, and one "lib" for each run of other
# frames, whose aliases and inlined functions perf names differently.
simplify_stacks() {
	awk 'NR == FNR { own[$3]; next } {
		count = $NF; sub(/ [0-9]+$/, ""); depth = split($0, frames, ";"); stack = last = ""
		for (i = 2; i <= depth; i++) {
			name = frames[i] in own ? frames[i] : "lib"
			if (name != "lib" || last != "lib") stack = stack ";" name
			last = name
		}
		sum[stack] += count
	} END { for (stack in sum) print stack, sum[stack] }' <(nm --defined-only stacks) - | sort
}

perf_stacks() {
	perf script -i "$1" --no-inline -F ip,sym 2>/dev/null |
		awk 'NF { stack = ";" $2 stack; next } stack { print "app" stack, 1; stack = "" }' |
		simplify_stacks
}

has_temporary_session() {
	compgen -G 'pcprof_data/samples/.import-*' >/dev/null
}

@test "public recordings have perf's samples for each event and image" {
	[[ -r ${PCPROF_PERF_DATA:-}/expected.tsv ]] || skip "PCPROF_PERF_DATA names no folder of recordings"
	local file
	for file in "$PCPROF_PERF_DATA"/perf.data*; do
		pcimport "$file" 2>/dev/null
		pcreport --format=json 2>/dev/null | jq -r --arg file "${file##*/}" '
			.events as $events | .rows | group_by(.image)[] | . as $rows |
			range($events | length) as $i | ($rows | map(.samples[$i]) | add) as $samples |
			select($samples > 0) | [$file, $events[$i].name, $rows[0].image, $samples] | @tsv'
	done | sort >imported
	# perf names anonymous memory after the map file that it would look for.
	sed -E '1d; s/\[kernel.kallsyms\]/vmlinux/; s,/tmp/perf-[0-9]+.map,[anon],' \
		"$PCPROF_PERF_DATA/expected.tsv" | sort | diff - imported
}

@test "compressed and piped recordings have perf's symbols" {
	need_perf
	record packed.data -z -m 8 -e cpu-clock -c 100000 ./stacks split 0.2
	pcimport packed.data
	assert_symbols_match packed.data stacks

	record - -e cpu-clock -c 250000 ./stacks thread 0.1 | tee piped.data | pcimport -
	assert_symbols_match piped.data stacks
}

@test "a directory from perf record --threads has perf's symbols" {
	need_perf
	record threads.data --threads -z -e cpu-clock -c 250000 ./stacks thread 0.1 ||
		skip "perf has no --threads"
	pcimport threads.data
	assert_symbols_match threads.data stacks
	run -1 pcimport threads.data/data
	assert_contains "$output" 'name the directory'
}

@test "several events with different layouts keep their names and counts" {
	need_perf
	record events.data -d -W --sample-cpu -I -e cpu-clock/period=250000/ \
		-e page-faults/period=1,call-graph=fp/ ./stacks copy 0.1
	pcimport -c -t events.data
	assert_equal "$(pcreport --format=json | jq -r '.events[] | "\(.samples) \(.name):"' | sort)" \
		"$(perf script -i events.data -G -F event | sort | uniq -c | awk '{ print $1, $2 }' | sort)"
}

@test "a group that is read on its leader's samples counts for every member" {
	need_perf
	record group.data -e '{cpu-clock,page-faults}:S' -c 100000 ./stacks copy 0.1
	pcimport group.data
	assert_equal "$(pcreport --format=json | jq -r '.events[] | "\(.samples) \(.name):"' | sort)" \
		"$(perf script -i group.data -F event | sort | uniq -c | awk '{ print $1, $2 }' | sort)"
}

@test "in frequency mode, shares come from periods as perf's do" {
	need_perf
	record faults.data -e page-faults:u -F 2000 awk 'BEGIN { for (; i < 100000; i++) a[i] = i }'
	pcimport faults.data
	local share image
	read -r share image < <(perf report -i faults.data --stdio --sort dso 2>/dev/null |
		awk '$1 ~ /%$/ { print $1 + 0, $2; exit }')
	assert_equal "$(pcreport --format=json | jq --arg name "/$image" --argjson share "$share" \
		'[.rows[] | select(.image | endswith($name)) | .percent[0]] | add - $share | fabs < 0.011')" true
}

@test "losses equal perf's, and are not counted twice" {
	need_perf
	# The workload stops perf, its parent, while it overfills the ring. The kernel reports a loss
	# only with a later sample in the same ring, so the workload stays on one CPU, and lets perf drain it.
	local cpu
	cpu=$(awk '/^Cpus_allowed_list/ { print $2 + 0 }' /proc/self/status)
	# shellcheck disable=SC2016
	record lossy.data -m 2 -e cpu-clock -c 100000 taskset -c "$cpu" sh -c \
		'kill -STOP $PPID; ./stacks thread 0.1; kill -CONT $PPID; sleep 0.5; ./stacks thread 0.1' 2>/dev/null
	pcimport lossy.data
	local reported
	reported=$(perf script -i lossy.data --show-lost-events -F ip 2>/dev/null |
		awk '/PERF_RECORD_LOST/ { sum += $NF } END { print sum }')
	((reported > 100))
	assert_between "$(pcreport --format=json | jq '.events[0].lost')" "$reported" $((reported * 2 - 1))
}

@test "a dwarf recording gives the stacks of perf script, wherever those are whole" {
	need_perf
	record dwarf.data -e cpu-clock:u -c 500000 --call-graph dwarf ./stacks split 0.3 >share
	pcimport dwarf.data
	pcreport --format=folded >folded
	assert_split folded "$(<share)"
	perf_stacks dwarf.data | grep '^;_start;.*;main;' >expected
	grep -q 'sorting;lib;compare;leaf' expected
	# A sample that perf could not unwind may add to any of these stacks, but none may be missing.
	assert_equal "$(simplify_stacks <folded |
		awk 'NR == FNR { ours[$1] = $2; next } ours[$1] < $2' - expected)" ''
}

@test "frame-pointer chains are perf's, and are not called whole when they stop early" {
	need_perf
	build_workload stacks stacks.c -g0 -O0
	record chains.data -e cpu-clock:u -c 500000 -g ./stacks noreturn 0.1
	pcimport chains.data
	pcreport --format=folded >folded
	assert_stacks folded ';leaf$' '^stacks;(\\[truncated\\]|_start);.*main;ends_in_a_call;never_returns;leaf$'
	assert_equal "$(stacks_matching folded ';leaf$')" "$(perf_symbols chains.data stacks | awk '$1 == "leaf" { print $2 }')"
}

@test "chains that were recorded without their user part are not called whole" {
	need_perf
	need_root
	record kernel.data -e cpu-clock -c 500000 -g --kernel-callchains ./stacks kernel 0.1
	pcimport kernel.data
	pcreport --format=folded >folded
	assert_stacks folded . ';\\[truncated\\];'
}

has_thousands_of_samples() {
	(($(stat -c %s "$1") > 100000))
}

@test "Ctrl-C ends the perf that feeds a pipe, and the import finishes" {
	need_perf
	background setsid env --default-signal=INT bash -c 'trap : INT
		perf record -q -N --no-bpf-event -m 4 -e cpu-clock -c 250000 -o - ./stacks thread 60 |
			tee -i copy | pcimport -'
	local group=$!
	wait_until has_temporary_session
	wait_until has_thousands_of_samples copy
	kill -INT -- "-$group"
	wait "$group"
	(($(samples_in symbol leaf) > 0))
}

@test "a full disk fails the import and keeps the session" {
	need_perf
	need_root
	record flat.data -e cpu-clock -c 250000 ./stacks thread 0.05
	mkdir small
	unshare -m true || skip "needs a mount namespace"
	run -0 unshare -m sh -c 'mount -t tmpfs -o size=2m none small && pcimport -d small flat.data
		head -c 3M /dev/zero >small/filler; truncate -s -40K small/filler
		! timeout 30 pcimport -d small flat.data && ls -A small/samples'
	assert_contains "$output" 'cannot import flat.data: '
	assert_equal "${lines[-1]} $(grep -c '^[.a-z].*db$' <<<"$output")" 'current.db 1'
}

@test "slices follow the recording's clock" {
	need_perf
	record timed.data -k monotonic -e cpu-clock -c 1000000 sh -c \
		'./stacks vdso 0.1; sleep 2.1; ./stacks thread 0.1'
	touch -d 2001-01-01 timed.data
	pcimport timed.data
	assert_between "$(pcreport --timeline --format=json | jq '.rows[0].start')" \
		$((EPOCHSECONDS - 600)) $((EPOCHSECONDS + 1))
	assert_equal "$(samples_in symbol leaf until:+1s)" 0
	(($(samples_in symbol leaf since:+2s) > 20))
}

@test "a slow import shows progress on a terminal" {
	need_perf
	need_program script
	record - -m 1 -e cpu-clock -c 100000 ./stacks thread 0.2 >piped.data
	split -n 2 piped.data half-
	mkfifo slow
	TERM=xterm background script -qec 'pcimport slow' typed </dev/null
	local terminal=$!
	{
		cat half-aa
		wait_until has_temporary_session
		sleep 0.5 # no bar is drawn sooner; any longer does no harm
		cat half-ab
	} >slow
	wait "$terminal"
	assert_contains "$(<typed)" $'\rImporting '
	assert_contains "$(<typed)" $'\r\033[KImported '
}

@test "an import that is stopped leaves nothing behind" {
	need_perf
	record - -m 1 -e cpu-clock -c 100000 ./stacks thread 0.2 >piped.data
	mkfifo slow
	background pcimport slow
	local importer=$! status=0
	exec 7>slow
	cat piped.data >&7
	wait_until has_temporary_session
	kill -TERM "$importer"
	exec 7>&-
	wait "$importer" || status=$?
	assert_equal "$status" 1
	assert_equal "$(ls -A pcprof_data/samples)" ''
}

@test "a rebuilt program keeps its lines, from the copy that perf kept" {
	export HOME=$PWD
	build_workload hot hot_line.c
	perf record -q -e cpu-clock:u -o perf.data ./hot 0.2
	build_workload hot hot_line.c -O0
	assert_contains "$(pcreport --lines --format=json perf.data | jq -r '.rows[0].file')" hot_line.c
}
