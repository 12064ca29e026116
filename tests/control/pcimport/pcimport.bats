#!/usr/bin/env bats
# pcimport against perf's own answers, and with input that is not right.

load ../../support/helpers
load ../../support/import

setup_file() {
	need_perf
	cd "$BATS_FILE_TMPDIR" || return
	build_workload stacks stacks.c
	record flat.data -e cpu-clock -c 250000 ./stacks split 0.1 >/dev/null
}

setup() {
	enter_sandbox
	FLAT=$BATS_FILE_TMPDIR/flat.data
}

teardown() {
	leave_sandbox
}

@test "a recording has perf's event, samples and symbols, and replaces the current session" {
	local samples
	samples=$(perf script -i "$FLAT" -F ip | wc -l)
	run -0 --separate-stderr pcimport "$FLAT"
	assert_contains "$stderr" "Imported $samples samples"
	assert_equal "$(pcreport --format=json | jq -r '.events[] | "\(.name) \(.count) \(.samples)"')" \
		"$(perf evlist -i "$FLAT") 250000 $samples"
	assert_symbols_match "$FLAT" stacks

	# A file's header is at its end, which a pipe cannot seek to.
	# shellcheck disable=SC2002
	cat "$FLAT" | pcimport -
	assert_equal "$(total_samples) $(total_samples session:previous)" "$samples $samples"
	assert_equal "$(ls -A pcprof_data/samples)" $'current.db\nprevious.db'
}

@test "a truncated file imports what is whole, with a warning that reports repeat" {
	local start size
	read -r start size < <(od -An -tu8 -j40 -N16 "$FLAT")
	head -c $((start + size - 1003)) "$FLAT" >cut.data
	run -0 --separate-stderr pcimport -d cut cut.data
	assert_contains "$stderr" 'warning: the recording is truncated'
	local offset length whole=0
	while read -r offset length; do
		whole=$((whole + (offset + length <= start + size - 1003)))
	done < <(perf report -D -i "$FLAT" | sed -En 's/.* (0x\w+) \[(0x\w+)\]: PERF_RECORD_SAMPLE.*/\1 \2/p')
	assert_equal "$(total_samples --session-dir=cut)" "$whole"
	run -0 pcreport -l --session-dir=cut
	assert_contains "$output" truncated
	assert_contains "$output" leaf
}

@test "damage to any optional section of the header costs no samples" {
	local start size entry offset length samples
	samples=$(perf script -i "$FLAT" -F ip | wc -l)
	read -r start size < <(od -An -tu8 -j40 -N16 "$FLAT")
	cp "$FLAT" damaged
	for entry in {0..11}; do
		read -r offset length < <(od -An -tu8 -j$((start + size + 16 * entry)) -N16 "$FLAT")
		head -c "$length" /dev/zero | tr '\0' '\377' |
			dd of=damaged bs=1 seek="$offset" conv=notrunc status=none
	done
	run -0 pcimport damaged
	assert_contains "$output" "Imported $samples samples"
	assert_contains "$output" "host name is damaged"
	refute_contains "$output" truncated

	# The build IDs come first. This time it is their place in the file that is wrong.
	cp "$FLAT" misplaced
	printf '\377\377\377\377' | dd of=misplaced bs=1 seek=$((start + size)) conv=notrunc status=none
	run -0 pcimport misplaced
	assert_contains "$output" "list of build IDs is damaged"
	refute_contains "$output" truncated
	assert_symbols_match "$FLAT" stacks
}

@test "what cannot be imported is named, and the session stays" {
	local start size before
	pcimport "$FLAT"
	before=$(cksum pcprof_data/samples/*)
	read -r start size < <(od -An -tu8 -j40 -N16 "$FLAT")
	cp "$FLAT" zeroed
	dd if=/dev/zero of=zeroed bs=1 seek=$((start + size - 400)) count=200 conv=notrunc status=none
	: >empty
	echo 'some text that is long enough' >text
	gzip <"$FLAT" >zipped
	xz -0 <"$FLAT" >xzipped
	printf 'BZh91AY&SY and so on' >bzipped
	head -c 50 "$FLAT" >header
	mkdir folder
	perf stat record -o counts -e task-clock true 2>/dev/null
	perf stat record -e task-clock true 2>/dev/null | cat >piped

	while read -r file reason; do
		run -1 --separate-stderr pcimport "$file"
		assert_contains "$stderr" "cannot import $file: "
		assert_contains "$stderr" "$reason"
	done <<-END
		zeroed damaged
		empty it is empty
		text not a perf.data file
		zipped zcat
		xzipped xzcat
		bzipped bzcat
		header truncated
		folder a directory
		missing No such file
		counts perf stat
		piped perf stat
	END
	run -1 pcimport - < <(cat piped)
	assert_contains "$output" 'counts from perf stat'
	assert_equal "$(cksum pcprof_data/samples/*)" "$before"
	assert_equal "$(ls -A pcprof_data/samples)" current.db
}

@test "--image-path finds a moved program by name and build ID, for names and for stacks" {
	mkdir -p moved/deep other
	cp "$BATS_FILE_TMPDIR/stacks" .
	record dwarf.data -e cpu-clock:u -c 1000000 --call-graph dwarf ./stacks split 0.1 >/dev/null
	pcimport dwarf.data
	local expected
	expected=$(pcreport --format=folded)
	assert_contains "$expected" ';main;'
	mv stacks moved/deep
	cp /bin/true other/stacks

	pcimport -p other dwarf.data
	refute_contains "$(pcreport --format=folded)" ';main;'
	pcimport --image-path=other,moved dwarf.data
	assert_equal "$(pcreport --format=folded --image-path=moved)" "$expected"
	rm -r moved
	assert_contains "$(pcreport --format=folded)" ';main;split;'
	run -1 pcimport -p absent dwarf.data
	assert_contains "$output" 'cannot use absent'
}

@test "a directory that is made under sudo is its user's" {
	need_root
	install -d -o 65534 mine
	SUDO_UID=65534 pcimport -d mine/imported "$FLAT"
	assert_equal "$(stat -c %u mine/imported mine/imported/samples)" $'65534\n65534'
}

@test "the suggested report reads the import, wherever that is" {
	run -0 pcimport -d "it's here" "$FLAT"
	assert_contains "$(eval "${output#*Next: }")" leaf
}

@test "--separate-cpu says so when perf did not record the CPU" {
	run -0 pcimport -c "$FLAT"
	assert_contains "$output" "Record with perf's --sample-cpu"
	record cpus.data -e cpu-clock --sample-cpu "$BATS_FILE_TMPDIR/stacks" split 0.05
	run -0 pcimport -c cpus.data
	refute_contains "$output" --sample-cpu
}

@test "a recording that was made under sudo asks for sudo" {
	need_root
	open_to_nobody
	install -m 600 "$FLAT" perf.data
	run -1 as_nobody pcimport perf.data
	assert_contains "$output" 'run this with sudo'
}
