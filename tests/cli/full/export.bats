#!/usr/bin/env bats
# Exports of a real recording: lines, inlined frames and addresses, as their readers see them.

load ../helpers

setup_file() {
	export PCPROF_DIR=$BATS_FILE_TMPDIR/home
	cd "$BATS_FILE_TMPDIR" || return
	build_workload hot_line hot_line.c
	pcrecord -g ./hot_line 0.6
	LEAF=$(samples_in symbol leaf)
	export LEAF
}

setup() {
	cd "$BATS_FILE_TMPDIR" || return
	((LEAF > 100))
}

# Sums the first column of the lines that match.
sum_of_lines() {
	tr -d , | awk -v pattern="$1" '$0 ~ pattern { n += $1 } END { print n + 0 }'
}

@test "folded stacks hold inlined frames and the callers' true ratio" {
	pcreport --format=folded | awk '{ print $NF, $0 }' >counts
	assert_share "$(sum_of_lines ';main;often;leaf;stir ' <counts)" "$(sum_of_lines ';leaf;stir ' <counts)" 0.75
}

@test "go tool pprof finds the hot line, and the instructions in the binary" {
	need_program go
	pcreport --format=pprof -o out.pb.gz
	assert_between "$(go tool pprof -list 'stir$' out.pb.gz | sum_of_lines HOT)" $((LEAF * 9 / 10)) "$LEAF"
	assert_equal "$(go tool pprof -noinlines -top out.pb.gz | sum_of_lines ' leaf$')" "$LEAF"
	assert_equal "$(go tool pprof -disasm leaf out.pb.gz | sum_of_lines '^ *[0-9]+ +[0-9]+ +[0-9a-f]+: ')" "$LEAF"
	assert_contains "$(go tool pprof -raw out.pb.gz)" "$(readelf -n hot_line | awk '/Build ID/ { print $3 }')"
}

@test "callgrind_annotate finds the hot line" {
	need_program callgrind_annotate
	pcreport --format=callgrind -o out.callgrind
	assert_between "$(callgrind_annotate --auto=yes out.callgrind | sum_of_lines HOT)" $((LEAF * 9 / 10)) "$LEAF"
}

@test "XML gives the hot line" {
	need_program xmllint
	local line
	line=$(grep -n HOT "$WORKLOADS/hot_line.c" | cut -d: -f1)
	pcreport -X -d -g -i leaf -o out.xml
	assert_between "$(xmllint --xpath "sum(//detaildata[@line=$line]/count)" out.xml)" $((LEAF * 9 / 10)) "$LEAF"
}
