#!/usr/bin/env bats
# The exports, each read by the tool that it is meant for.
# shellcheck disable=SC2119,SC2120 # shellcheck cannot see the calls that go through run

load ../../support/helpers
load ../../support/export_sessions

setup() {
	enter_sandbox
}

# pprof_top [PPROF OPTIONS...]: "FLAT CUMULATIVE NAME" for each function in out.pb.gz.
pprof_top() {
	go tool pprof -top -nodefraction=0 "$@" out.pb.gz | sed '1,/flat%/d' |
		sed -E 's/^ *([0-9]+) +\S+ +\S+ +([0-9]+) +\S+ +/\1 \2 /'
}

# annotated [OPTIONS...]: what callgrind_annotate makes of out.callgrind, which must not upset it.
annotated() {
	callgrind_annotate --threshold=100 --show-percs=no --auto=no "$@" out.callgrind 2>complaints |
		tr -s ' '
	[[ ! -s complaints ]] || complain "$(<complaints)"
}

xpath() {
	xmllint --xpath "$1" out.xml
}

# symbol_path NAME: the XPath of the listed symbols of that name.
symbol_path() {
	echo "//*[self::binary or self::module]/symbol[@idref = //symboldata[@name = '$1']/@id]"
}

@test "folded stacks are merged by name, sorted, and marked when cut" {
	make_stack_session
	run -0 --separate-stderr pcreport --format=folded
	assert_equal "$output" "client;main;send(int) 20
server;[truncated];serve;parse 4
server;main;libbare.so (no symbols) 1
server;main;read;copy_page 15
server;main;serve;parse 40
server;main;walk;visit;walk;visit;walk 20"
	run -0 --separate-stderr pcreport --format=folded -f event:INSTRUCTIONS
	assert_equal "$output" $'/bin/client;send(int) 5\n/bin/server;parse 25'
}

@test "a folded comparison has both counts" {
	make_session_pair
	run -0 --separate-stderr pcreport --format=folded '{' session:previous '}' '{' '}'
	assert_equal "$output" "app;main;fresh 0 2500
app;main;rare 10 6
app;main;slow 6000 500
app;main;steady 3990 1994"
	run -0 --separate-stderr pcreport --format=folded --basis=share --significant '{' session:previous '}' '{' '}'
	assert_equal "$output" $'app;main;fresh 0 2500\napp;main;slow 6000 500'
}

@test "go tool pprof reads two events, stacks, mappings and build IDs" {
	need_program go
	make_stack_session
	pcreport --format=pprof -o out.pb.gz
	gzip -t out.pb.gz
	run -0 pprof_top
	assert_equal "$(sort -k3 <<<"$output" | grep -E ' (parse|main|walk|\[truncated\]|send.*)$')" \
		"$(sort -k3 <<<$'44 44 parse\n0 96 main\n20 20 walk\n0 4 [truncated]\n20 20 send(int)')"
	run -0 pprof_top -sample_index=INSTRUCTIONS
	assert_equal "$output" $'25 25 parse\n5 5 send(int)'
	run -0 pprof_top -tagfocus=app=client
	assert_equal "$output" $'20 20 send(int)\n0 20 main'
	run -0 go tool pprof -raw out.pb.gz
	assert_contains "$output" "CYCLES/count[dflt] INSTRUCTIONS/count"
	assert_contains "$output" "Warning: the kettle is on"
	assert_contains "$(grep -A1 '^Mappings' <<<"$output")" \
		"/bin/server 00112233445566778899aabbccddeeff00112233"
}

@test "callgrind_annotate gets exact self and inclusive costs, with recursion counted once" {
	need_program callgrind_annotate
	make_stack_session
	pcreport --format=callgrind -o out.callgrind
	run -0 annotated
	assert_contains "$output" "100 30 PROGRAM TOTALS"
	assert_contains "$output" "44 25 ???:parse [/bin/server]"
	assert_contains "$output" "20 5 ???:send(int) [/lib/libc.so]"
	run -0 annotated --inclusive=yes
	assert_contains "$output" "80 25 ???:[server]"
	assert_contains "$output" "44 0 ???:serve "
	assert_contains "$output" "20 0 ???:walk "
	assert_contains "$output" "20 0 ???:visit "
}

@test "callgrind's file names the program, and not its arguments" {
	printf '%s\n' 'run target="./server --password=hunter2"' 'count app=/bin/server symbol=f samples=9' | session
	assert_equal "$(pcreport --format=callgrind | grep -e ^cmd: -e hunter2)" "cmd: ./server"
}

@test "XML nests symbols in their binaries and modules, with a class for each event" {
	need_program xmllint
	make_stack_session
	pcreport -X -o out.xml
	assert_equal "$(xpath 'string(/profile/setup/eventsetup[2]/@eventname)')" INSTRUCTIONS
	assert_equal "$(xpath 'sum(/profile/binary/count[@class="c0"])')" 100
	assert_equal "$(xpath 'sum(//symbol/count[@class="c1"])')" 30
	assert_equal "$(xpath 'sum(//binary[@name="/bin/server"]/module[@name="vmlinux"]/count)')" 15
	assert_equal "$(xpath "sum($(symbol_path parse)/count[@class='c0'])")" 44

	pcreport -X -d event:CYCLES -o out.xml
	assert_equal "$(xpath 'sum(//detaildata/count)')" 100
	assert_equal "$(xpath "string($(symbol_path parse)/@detailhi)")" 1
	assert_equal "$(xpath 'sum(//detaildata[@vmaoffset="8"]/count)')" 10

	pcreport -X -c event:CYCLES -o out.xml
	assert_equal "$(xpath "sum($(symbol_path serve)/callers/symbol/count)")" 44
	assert_equal "$(xpath "sum($(symbol_path parse)/callees/symbol[@self]/count)")" 44
	assert_equal "$(xpath 'count(//symbol[not(@idref = //symboldata/@id)])')" 0
}

@test "XML shows CPUs as classes, and threads within their process" {
	need_program xmllint
	make_flat_session separate=library,cpu,thread
	pcreport -X -m tgid -o out.xml
	assert_equal "$(xpath 'sum(//binary/count[@class = //class[@cpu="1"]/@name])')" 4
	pcreport -X -m cpu -o out.xml
	assert_equal "$(xpath 'sum(/profile/process[@pid="5"][@name="/bin/a"]/count)')" 10
	assert_equal "$(xpath 'sum(//thread[@tid="6"]/module/symbol/count)')" 4
	assert_equal "$(xpath 'count(//thread[@tid="5"]/module)')" 1
}

# assert_totals SAMPLES [PCREPORT ARGUMENTS...]: of the first event, in the list and every export.
assert_totals() {
	local total=$1
	shift
	assert_equal "$(pcreport -l --format=json "$@" | jq '[.rows[].samples[0]] | add')" "$total"
	assert_equal "$(pcreport --format=folded "$@" | awk '{ n += $NF } END { print n }')" "$total"
	pcreport --format=pprof -o out.pb.gz "$@"
	assert_equal "$(pprof_top | awk '{ n += $1 } END { print n }')" "$total"
	pcreport --format=callgrind -o out.callgrind "$@"
	annotated >annotation
	assert_equal "$(awk '/\?\?\?:/ { n += $1 } END { print n }' annotation)" "$total"
	pcreport -X -o out.xml "$@"
	assert_equal "$(xpath 'sum(//symbol/count[not(@class) or @class="c0"])')" "$total"
}

need_readers() {
	need_program go
	need_program callgrind_annotate
	need_program xmllint
}

@test "every filter applies to every export" {
	need_readers
	make_stack_session
	assert_totals 100
	assert_totals 15 mode:kernel
	assert_totals 20 /bin/client
	assert_totals 56 -e parse
	assert_totals 64 -x
	assert_totals 84 -t 16
	assert_totals 44 --top=1
}

@test "--top counts every thread, and both builds of a program" {
	need_readers
	session <<'E'
run separate=thread
count symbol=main pid=5 tid=5 samples=2
count symbol=work pid=5 tid=6 samples=90
E
	assert_equal "$(pcreport -ln --top=1 | awk '{ print $NF }')" work
	assert_equal "$(pcreport --format=folded --top=1)" "app;work 90"
	rm "$PCPROF_DIR/samples/current.db"
	session <<'E'
image path=/bin/app identity=aa
count symbol=shared samples=4
count symbol=gone samples=5
image path=/bin/app identity=bb
count symbol=shared samples=3
E
	assert_totals 7 --top=1
}

@test "a filtered comparison keeps every function of one name" {
	local side
	for side in previous:100 current:900; do
		session "${side%:*}" <<E
image path=/bin/app identity=aa
symbol image=/bin/app name=helper offset=0x1000
symbol image=/bin/app name=helper offset=0x2000
symbol image=/bin/app name=main offset=0x3000
count offset=0x1000 samples=10
count offset=0x2000 samples=${side#*:}
count offset=0x3000 samples=50
E
	done
	run -0 --separate-stderr pcreport --format=folded --top=1 '{' session:previous '}' '{' '}'
	assert_equal "$output" "app;helper 110 910"
}

@test "folded stacks keep apart namesakes in files of one name" {
	session <<-END
		run separate=none
		image path=/a/__init__.py kind=source identity=python
		image path=/b/__init__.py kind=source identity=python
		image path=/a/jobs.py kind=source identity=python
		count app=/bin/python symbol=loop stack=main;/a/__init__.py!run samples=1
		count app=/bin/python symbol=loop stack=main;/b/__init__.py!run samples=2
		count app=/bin/python symbol=loop stack=main;/a/jobs.py!run samples=4
	END
	run -0 --separate-stderr pcreport --format=folded
	assert_equal "$output" "$(printf 'python;main;run (%s) %d\n' /a/__init__.py 1 /b/__init__.py 2 jobs.py 4)"
}

@test "flat sessions export too" {
	need_readers
	make_flat_session separate=library
	assert_totals 10
	assert_equal "$(pcreport --format=folded)" $'a;f 7\na;g 3'
}

@test "hostile names stay one harmless field in every export" {
	need_readers
	make_hostile_session
	assert_totals 28
	assert_equal "$(pprof_top | grep -vc '^0 ')" 7
	assert_equal "$(xpath 'count(//symboldata)')" 7
	assert_equal "$(xpath "sum($(symbol_path 'new\x0aline')/count)")" 1
	pcreport --format=folded -o out.folded
	assert_equal "$(awk -F';' 'NF == 3 && $2 == "main"' out.folded | wc -l)" 7
	assert_contains "$(<out.folded)" 'a\x3bb\x0a\xff;main;(1) ends in\x2012 6'
	for file in out.folded out.callgrind out.xml; do
		iconv -f utf-8 -t utf-8 "$file" >/dev/null
		assert_equal "$(LC_ALL=C tr -d '\n -~' <"$file")" ""
	done
	refute_contains "$(gzip -dc out.pb.gz | tr -d '\0')" $'cut\xe2'
}

@test "pprof's bytes are not written to a terminal" {
	need_program script
	make_flat_session
	run -1 script -qec "pcreport --format=pprof" /dev/null
	assert_contains "$output" "-o FILE"
}
