#!/usr/bin/env bats
# Names and options as people type them, perf's users above all.
# shellcheck disable=SC2154 # bats sets stderr

load ../support/report

names_session() {
	session <<-'END'
		count app=/bin/a command=a.sh symbol=parse_header samples=1
		count app=/bin/a command=a.sh symbol=parse_body samples=2
		count app=/bin/a command=b.sh symbol=_ZN2ns3BoxIiE3getEPc samples=4
		count app=/bin/a command=b.sh symbol=_ZN2ns3BoxIiE3getEPKc samples=8
		count app=/bin/a command=b.sh symbol=_Z3maxIiET_S0_S0_ samples=16
		count app=/bin/a command=b.sh image=/lib/libm.so symbol=_ZN2ns3VecmlERKS0_ samples=32
	END
}

@test "-i and -e take globs and names without arguments, and suggest the nearest" {
	names_session
	assert_total 3 -l -i 'parse*'
	assert_total 60 -l -e 'parse_*'
	assert_total 12 -l -i ns::Box::get
	assert_total 12 -l -i '*::get'
	assert_total 16 -l -i max
	assert_total 4 -l -i 'ns::Box<int>::get(char*)'
	assert_total 32 -l -i 'ns::Vec::operator*'
	assert_refused "The nearest names: parse_body" -l -i parse_bdy
	assert_refused "The nearest names: ns::Box::get" -l -i get
}

@test "perf report's options mean what they do there, and ours keep their meaning" {
	names_session
	assert_equal "$(pcreport --stdio --no-children --sort comm,dso,sym)" "$(pcreport -l --by=command)"
	assert_equal "$(pcreport --stdio)" "$(pcreport -l)"
	assert_equal "$(pcreport --stdio --sort=comm)" "$(pcreport --by=command)"
	assert_json '[["/lib/libm.so",32],["/bin/a",31]]' '[.rows[] | [.image, .samples[0]]]' --stdio -s dso
	assert_json '"int max<int>(int, int)"' '.rows[0].symbol' -l --sort symbol
	assert_refused "write command:NAME" --comms=a
	assert_refused "write cpu:LIST" -C 0
	assert_refused "use -t PERCENT" --percent-limit 1
}

@test "a perf.data is a specification, or one side of a comparison, and pcannotate takes a function" {
	need_program perf
	build_workload hot hot_line.c
	perf record -q -N --no-bpf-event -e cpu-clock -c 1000000 -o perf.data ./hot 0.2
	mkdir tmp
	export TMPDIR=$PWD/tmp
	assert_json '"leaf"' '.rows[0].symbol' -l perf.data
	[[ ! -e pcprof_data ]]
	pcimport perf.data
	assert_json '[true]' '[.rows[] | .samples == .before] | unique' -l '{' perf.data '}' '{' '}'
	assert_refused "give -o another file" perf.data -o perf.data
	head -c 50 perf.data >cut.data
	assert_refused "cannot import ./cut.data: " cut.data
	assert_equal "$(ls tmp)" ""

	assert_equal "$(pcannotate leaf perf.data | tail -n +4)" "$(pcannotate -i leaf | tail -n +4)"
	assert_equal "$(pcannotate -a hot leaf | tail -n +4)" "$(pcannotate -a -i leaf | tail -n +4)"
	assert_contains "$(pcannotate -a --jumps leaf)" ",>"
	refute_contains "$(pcannotate -a leaf)" ",>"
	run -1 pcannotate laef
	assert_contains "$output" "The nearest names: leaf"
}
