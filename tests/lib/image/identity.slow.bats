#!/usr/bin/env bats
# Recorded programs whose functions have no name, the same name, or several.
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
	pcrecord -e CPU_CLOCK:250007:0:0:1 "$@" >/dev/null
}

# hot_rows OPTIONS...: the names of the rows with over 8% of the samples, the hottest first.
hot_rows() {
	local all
	all=$(pcreport --format=json | jq '[.rows[].samples[0]] | add')
	pcreport --format=json "$@" | jq -r ".rows[] | select(.samples[0] > $all * 0.08).symbol"
}

record_stripped() {
	mkdir -p unstripped
	build_workload unstripped/program names/split.c "$@"
	strip -o program unstripped/program
	HEAVY=program+0x$(address_of unstripped/program heavy)
	LIGHT=program+0x$(address_of unstripped/program light)
	record -g ./program
}

@test "stripped functions have rows, frames and assembly, and keep them when the file is gone" {
	allow_for_a_pause
	record_stripped
	run -0 --separate-stderr pcreport -l
	assert_equal "$stderr" ""
	assert_equal "$(grep -c 'stripped code.*--image-path' <<<"$output")" 1
	run -0 pcannotate -a -i "$HEAVY"
	assert_contains "$output" "<$HEAVY>:"
	assert_contains "$output" "<$HEAVY+0x"
	refute_contains "$output" "$LIGHT"
	refute_contains "$output" "@plt+0x"
	rm program
	assert_equal "$(hot_rows -l | xargs)" "$HEAVY $LIGHT"
	assert_contains "$(pcreport --format=folded)" ";program+0x$(address_of unstripped/program main);$HEAVY "
	need_program sqlite3
	assert_equal "$(sqlite3 pcprof_data/samples/current.db \
		'SELECT symbol FROM symbol_samples ORDER BY samples DESC LIMIT 1')" "$HEAVY"
}

@test "a static program with no symbol at all is split too, and named when symbols turn up" {
	record_stripped -static
	assert_equal "$(hot_rows -l | xargs)" "$HEAVY $LIGHT"
	assert_equal "$(hot_rows -l --image-path=unstripped | xargs)" "heavy light"
	assert_contains "$(pcreport --format=folded --image-path=unstripped)" ";main;heavy "
	refute_contains "$(pcreport -l --image-path=unstripped)" "stripped code"
}

@test "a program that lost only its local symbols is named when they turn up" {
	mkdir unstripped
	build_workload unstripped/program names/split.c
	strip --discard-all -o program unstripped/program
	record ./program
	assert_equal "$(hot_rows -l | head -n 1)" "program+0x$(address_of unstripped/program heavy)"
	assert_equal "$(hot_rows -l --image-path=unstripped | xargs)" "heavy light"
}

@test "a program with no section headers can be annotated" {
	need_program llvm-objcopy
	build_workload whole names/split.c
	llvm-objcopy --strip-sections whole program
	record ./program
	run -0 pcannotate -a -t 50
	assert_contains "$output" "<program+0x$(address_of whole heavy)>:"
	assert_contains "$output" mul
}

@test "the hint names the debug package of an installed program" {
	need_program dpkg
	head -c 8M /dev/urandom >noise
	record gzip -c noise
	[[ $(symbolize about "$(type -P gzip)") != *full ]] || skip "gzip has its symbols here"
	assert_contains "$(DEBUGINFOD_URLS='' pcreport -l)" "install gzip-dbgsym, or set DEBUGINFOD_URLS="
}

@test "a comparison pairs addresses only within one build" {
	record_stripped
	record ./program
	assert_contains "$(pcreport -l '{' session:previous '}' '{' '}')" "$HEAVY"
	record_stripped -O1
	run -0 pcreport -l '{' session:previous '}' '{' '}'
	assert_contains "$output" "(no symbols)"
	refute_contains "$output" program+0x
}

@test "g++'s inlined methods and lambdas each have a row" {
	WORKLOAD_CC=g++ build_workload program names/namesakes.cc
	record -g ./program
	run -0 hot_rows --inclusive
	assert_contains "$output" "(anonymous namespace)::Parser::run"
	assert_contains "$output" "(anonymous namespace)::Printer::run"
	assert_equal "$(grep -c '^main::{lambda [0-9:]*}::operator()$' <<<"$output")" 2
	assert_contains "$(pcreport --inclusive -g | grep -m1 lambda)" namesakes.cc:3
}

# Each file has a step() on its first line, which is both inlined and called.
write_fruit() {
	cat >"$1.c" <<-END
		static inline __attribute__((always_inline)) long step(long n) { long x = 1; while (n--) x = x * x + $2; return x; }
		long (*volatile $1_step)(long) = step;
		long $1(long n) { return step(n); }
	END
}

@test "static functions of one name stay apart, and each is one with its inlined copies" {
	write_fruit apples 3
	write_fruit pears 5
	echo 'long apples(long), pears(long); extern long (*volatile pears_step)(long);
		int main(void) { return !(apples(60000000) | pears(30000000) | pears_step(30000000) | 1); }' >main.c
	gcc -O2 -g -fwrapv -o program main.c apples.c pears.c
	record -g ./program
	assert_equal "$(hot_rows --inclusive | grep -c '^step$')" 2
	run -0 pcreport --format=folded
	assert_contains "$output" ";apples;step (apples.c:1) "
	assert_contains "$output" ";pears;step (pears.c:1) "
	assert_contains "$output" ";main;step (pears.c:1) "
}

@test "folded stacks keep apart the namesakes of two libraries, and leave other names alone" {
	make-session two.db <<-END
		run
		count app=/bin/host image=/lib/apples.so symbol=step stack=/bin/host!main samples=5
		count app=/bin/host image=/lib/pears.so symbol=step stack=/bin/host!main samples=3
		count app=/bin/host image=/lib/pears.so symbol=step stack=/bin/host!other samples=2
	END
	run -0 --separate-stderr pcreport --format=folded session:./two.db
	assert_equal "$output" "$(printf '%s\n' 'host;main;step (apples.so) 5' 'host;main;step (pears.so) 3' 'host;other;step 2')"
}

@test "folded code shows its names, among them the one whose file is shown, and any finds it" {
	need_program ld.lld
	local fruit=(quinces apples cherries dates pears)
	for name in "${fruit[@]}"; do
		echo "long $name(long n) { long x = 1; while (n--) x = x * x + 3; return x; }" >"$name.c"
	done
	echo 'long quinces(long); int main(void) { return !(quinces(50000000) | 1); }' >main.c
	gcc -O2 -g -fwrapv -ffunction-sections -fuse-ld=lld -Wl,--icf=all -o program main.c "${fruit[@]/%/.c}"
	record ./program
	assert_equal "$(hot_rows -l)" "apples | cherries | dates | 2 more"
	[[ $(pcreport -l -g) =~ quinces.c:1\ .*\|\ quinces\ \| ]]
	for name in "${fruit[@]}"; do
		assert_contains "$(pcreport -l -i "$name")" "apples | "
	done
}

@test "operands are demangled as headings are" {
	need_program gdc
	gdc -O2 -o program "$NAMES/language.d"
	record ./program
	run -0 pcannotate -a -t 20
	assert_contains "$output" "<language.hot(ulong)+0x"
	assert_contains "$(pcannotate -a -t 20 -D none)" "<_D8language3hotFmZm+0x"
}

@test "callgrind_annotate counts recursion across files once, in the source's directory too" {
	need_program callgrind_annotate
	echo 'volatile long sink; void odd(int);
		void even(int d) { if (d) odd(d - 1); else while (sink < 40000000) sink++; sink = 0; }
		int main(void) { even(10); return 0; }' >even.c
	echo 'void even(int); void odd(int d) { even(d - 1); }' >odd.c
	gcc -O0 -g -o program even.c odd.c
	record -g ./program
	pcreport --format=callgrind -o callgrind.out
	callgrind_annotate --inclusive=yes --auto=no callgrind.out >annotated
	for name in even odd; do
		assert_between "$(sed -n "s/.*( *\([0-9]*\)[.0-9]*%).*:$name\b.*/\1/p" annotated)" 80 100
	done
}

@test "a package is found through --image-path, and goes into an archive" {
	need_program llvm-dwp
	mkdir elsewhere
	build_names program -gsplit-dwarf -gdwarf-4
	llvm-dwp -e program -o elsewhere/program.dwp
	rm ./*.dwo
	record -g ./program 0.06
	assert_contains "$(pcreport --format=folded 2>&1 >/dev/null)" "no package has its unit"
	assert_contains "$(pcreport --format=folded --image-path=elsewhere)" ";inner_helper"
	pcarchive --image-path=elsewhere -o kept
	rm -r program elsewhere
	assert_contains "$(pcreport --format=folded archive:kept)" ";inner_helper"
}

@test "an import says why a file gave no names, and takes them from its debug file alone" {
	need_program perf
	build_workload program names/split.c
	perf record -q -N -e cpu-clock:u -o perf.data ./program
	objcopy --only-keep-debug program program.debug
	build_workload program names/split.c -O1
	pcimport perf.data
	assert_contains "$(pcreport -l 2>&1)" "$PWD/program is not the build that was profiled"
	rm program
	assert_contains "$(pcreport -l 2>&1)" "cannot find $PWD/program"
	install_debug program.debug
	assert_equal "$(hot_rows -l | xargs)" "heavy light"
}
