#!/usr/bin/env bats
# Exports of a real recording: lines, inlined frames and addresses, as their readers see them.

load ../../support/helpers

setup_file() {
	export PCPROF_DIR=$BATS_FILE_TMPDIR/home
	cd "$BATS_FILE_TMPDIR" || return
	build_workload hot_line hot_line.c
	pcrecord -g -e CPU_CLOCK ./hot_line 0.6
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

@test "--no-inline keeps lines: an inlined function's samples go to its call" {
	need_program callgrind_annotate
	pcreport --no-inline --format=callgrind -o out.callgrind
	assert_between "$(callgrind_annotate --auto=yes out.callgrind | sum_of_lines '\tstir[(][)];')" $((LEAF * 9 / 10)) "$LEAF"
	assert_equal "$(grep -c stir out.callgrind)" 0
}

@test "nothing changes merely because the old binary is gone" {
	cp pcprof_data/samples/current.db gone.db
	sqlite3 gone.db "UPDATE image SET identity = 'ab' WHERE path LIKE '%/hot_line'"
	local view
	for view in --files --lines --callgraph; do
		pcreport "$view" --format=json '{' session:./gone.db '}' '{' '}' >both.json
		assert_equal "$(jq -c '[.rows[] | select(.samples != .before)]' both.json)" "[]"
	done
	assert_equal "$(jq '.rows[] | select(.symbol == "leaf") | .before[0]' both.json)" "$LEAF"
}

# assert_source_shown yes|no [PCANNOTATE OPTIONS...]: in the annotation, and with no options the page.
assert_source_shown() {
	local annotated=no paged=no
	pcannotate -s "${@:2}" >annotated 2>&1
	! grep -q "Two callers share" annotated || annotated=yes
	assert_equal "$annotated" "$1"
	[[ $1 == yes ]] || assert_contains "$(<annotated)" "hot_line.c is left out: it is private"
	(($# == 1)) || return 0
	pcreport --format=html -o page.html
	grep -oE '[A-Za-z0-9+/]{200,}=*' page.html | base64 -d | gzip -d >data.json
	! grep -q "Two callers share" data.json || paged=yes
	assert_equal "$paged" "$1"
}

@test "another user's binary cannot bring a private file into a report" {
	need_root
	enter_sandbox
	open_to_nobody
	mkdir -m 755 src
	install -m 600 "$WORKLOADS/hot_line.c" src
	WORKLOADS=$PWD/src build_workload hot_line hot_line.c
	pcrecord -e CPU_CLOCK ./hot_line 0.1
	assert_source_shown yes
	chown 65534 hot_line
	assert_source_shown no
	assert_source_shown yes --search-dirs=src
	chmod 644 src/hot_line.c
	assert_source_shown yes
	chmod 700 src
	assert_source_shown no
	chown 65534 src/hot_line.c
	assert_source_shown yes
}

@test "one's own binary, which may be a download, brings in only private files that look like source" {
	enter_sandbox
	mkdir -m 700 src src/include
	local file
	for file in no:id_rsa no:settings.json yes:HOT.CPP yes:include/vector; do
		cp "$WORKLOADS/hot_line.c" "src/${file#*:}"
		{ echo "#line 1 \"$PWD/src/${file#*:}\"" && cat "$WORKLOADS/hot_line.c"; } >hot_line.c
		WORKLOADS=$PWD build_workload hot_line hot_line.c
		pcrecord -e CPU_CLOCK ./hot_line 0.1
		pcannotate -s >annotated 2>&1
		if [[ $file == yes:* ]]; then
			assert_contains "$(<annotated)" "Two callers share"
		else
			refute_contains "$(<annotated)" "Two callers share"
			assert_contains "$(<annotated)" "does not look like source code"
			assert_contains "$(pcannotate -s --search-dirs=src)" "Two callers share"
		fi
	done
}
