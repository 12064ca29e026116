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
	assert_warns "-e parse_bdy matches no function. The nearest names: parse_body." -l -e parse_bdy
	assert_warns "-i mx matches no function" -l -i parse_body,mx
	refute_contains "$(pcreport -l -e 'parse*' -i max 2>&1)" "matches no"
}

@test "perf report's -g chooses a view, unless ours has its meaning" {
	session <<-'END'
		run depth=8
		count app=/bin/graph symbol=parse stack=main;handle samples=99
		count app=/bin/graph symbol=flush stack=main samples=1
	END
	assert_equal "$(pcreport -g caller)" "$(pcreport --tree)"
	assert_equal "$(pcreport --children -g graph,5,caller)" "$(pcreport --tree -t5)"
	assert_equal "$(pcreport --stdio --no-children -g callee)" "$(pcreport -c)"
	assert_equal "$(pcreport --stdio -s sym -g none)" "$(pcreport -l)"
	assert_equal "$(pcreport -g folded)" "$(pcreport --format=folded)"
	assert_equal "$(pcreport -l -g graph)" "$(pcreport -l -g image:graph)"
	run -1 pcannotate handle
	assert_contains "$output" "handle has no samples of its own. To see what it calls: pcreport --tree -i handle"
}

@test "pcannotate says where an inlined function's samples are" {
	cat >inlined.c <<-'END'
		static inline __attribute__((always_inline)) void spin(void)
		{
			for (volatile int i = 0; i < 200000000; i++)
				continue;
		}
		int main(void) { spin(); }
	END
	WORKLOADS=$PWD build_workload inlined inlined.c
	pcrecord ./inlined
	run -1 pcannotate spin
	assert_contains "$output" "spin was inlined"
	assert_contains "$output" "pcannotate main"
}

@test "perf report's options mean what they do there, and ours keep their meaning" {
	names_session
	assert_equal "$(pcreport --stdio --no-children --sort comm,dso,sym)" "$(pcreport -l --by=thread)"
	assert_equal "$(pcreport --stdio)" "$(pcreport -l)"
	assert_equal "$(pcreport --stdio --sort=comm)" "$(pcreport --by=thread)"
	assert_json '[["/lib/libm.so",32],["/bin/a",31]]' '[.rows[] | [.image, .samples[0]]]' --stdio -s dso
	assert_json '"int max<int>(int, int)"' '.rows[0].symbol' -l --sort symbol
	assert_refused "write thread:NAME" --comms=a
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
	assert_equal "$(pcreport --stdio -i perf.data)" "$(pcreport -l --input=perf.data)"
	assert_equal "$(pcannotate --stdio -i perf.data leaf | tail -n +4)" \
		"$(pcannotate -sa leaf perf.data | tail -n +4)"
	[[ ! -e pcprof_data ]]
	pcimport perf.data
	assert_json '[true]' '[.rows[] | .samples == .before] | unique' -l '{' perf.data '}' '{' '}'
	assert_refused "give -o another file" perf.data -o perf.data
	head -c 50 perf.data >cut.data
	assert_refused "cannot import ./cut.data: " cut.data
	refute_contains "$stderr" "data: cannot import"
	assert_equal "$(ls tmp)" ""

	assert_equal "$(pcannotate leaf perf.data | tail -n +4)" "$(pcannotate -i leaf | tail -n +4)"
	assert_equal "$(pcannotate -a hot leaf | tail -n +4)" "$(pcannotate -a -i leaf | tail -n +4)"
	assert_contains "$(pcannotate -a --jumps leaf)" ",>"
	refute_contains "$(pcannotate -a leaf)" ",>"
	run -1 pcannotate laef
	assert_contains "$output" "The nearest names: leaf"
}
