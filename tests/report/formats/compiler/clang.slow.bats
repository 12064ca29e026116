#!/usr/bin/env bats
# --format=llvm and --format=order, as clang and lld use them, and what is refused.
# shellcheck disable=SC2154 # bats sets stderr

load ../../../support/helpers
load ../../../support/training

setup() {
	need_program clang
	need_decoder
	enter_sandbox
}

teardown() {
	leave_sandbox
}

# number_after WORDS: from the messages of the last run.
number_after() {
	sed -n "s/.*$1 \([0-9]*\) samples.*/\1/p" <<<"$stderr"
}

own_samples() {
	samples_in image program ./program "$@"
}

@test "clang learns which arm of a one-line branch is hot, and llvm-profdata reads the inlined call" {
	compile program "${PROFILING_FLAGS[@]}"
	train --repeat=4 ./program
	run -0 --separate-stderr pcreport --format=llvm -o program.prof ./program
	refute_contains "$stderr" "warning: $PWD"
	assert_equal "$(number_after Used)" "$(own_samples)"
	run -0 llvm-profdata show --sample --function=hot program.prof
	[[ $output =~ 3\.[0-9]+:\ inlined\ callee:\ inlined:\ [1-9] ]]

	run -0 compile program.ll "${PROFILING_FLAGS[@]}" -S -emit-llvm -fprofile-sample-use=program.prof \
		-mllvm -sample-profile-use-profi -Rpass-analysis=sample-profile
	refute_contains "$output" warning
	local body
	body=$(grep -n 'sink = value' "$WORKLOADS/training.c")
	grep -q "training.c:${body%%:*}:.*Applied [1-9]" <<<"$output"
	local node often seldom
	node=$(sed -n '/^define.*@hot(/,/^}/p' program.ll | grep -A8 'load volatile.*@threshold' |
		sed -n 's/.*br i1.*!prof \(![0-9]*\).*/\1/p')
	read -r often seldom < <(sed -n "s/^$node = .*i32 \([0-9]*\), i32 \([0-9]*\)}/\1 \2/p" program.ll)
	# The truth is 15 to 1, and clang's guess without a profile is even.
	((often > 3 * seldom)) || complain "the weights are $often and $seldom"
}

@test "with stacks, clang calls the likely target of a pointer directly" {
	local build=(clang -O2 "${PROFILING_FLAGS[@]}" "$WORKLOADS/pointer_calls.c") often seldom
	"${build[@]}" -o program
	pcrecord -e CPU_CLOCK:100000 ./program
	run -0 --separate-stderr pcreport --format=llvm ./program
	assert_contains "$stderr" 'Record with -g'
	refute_contains "$output" ' often:'

	pcrecord -g -e CPU_CLOCK:100000 ./program
	run -0 --separate-stderr pcreport --format=llvm -o program.prof ./program
	refute_contains "$stderr" 'Record with -g'
	often=$(sed -n 's/.* often:\([0-9]*\).*/\1/p' program.prof)
	seldom=$(sed -n 's/.* seldom:\([0-9]*\).*/\1/p' program.prof)
	# The truth is 15 to 1.
	((often > 3 * ${seldom:-0})) || complain "the calls are $often and $seldom"
	run -0 "${build[@]}" -c -fprofile-sample-use=program.prof -mllvm -sample-profile-use-profi \
		-Rpass=pgo-icall-prom
	assert_contains "$output" 'Promote indirect call to often'
}

@test "a block's lines get one count, wherever in it the samples fell" {
	compile program "${PROFILING_FLAGS[@]}"
	local start length identity
	start=$((0x$(nm program | awk '$3 == "warm" { print $1 }')))
	length=$(objdump -d --no-show-raw-insn --disassemble=warm program | grep -cE '^ +[0-9a-f]+:')
	identity=$(readelf -n program | awk '/Build ID/ { print $3 }')
	# The second run's samples each stand for three of the first's.
	make-session "$PCPROF_DIR/samples/current.db" <<-E
		run
		event name=CPU_CLOCK count=1000
		image path=$PWD/program identity=$identity
		count app=$PWD/program offset=$start samples=$((length * 100))
		run
		event name=CPU_CLOCK count=3000
		image path=/on/another/host/program identity=$identity
		count app=/on/another/host/program offset=$start samples=$((length * 10))
	E
	run -0 --separate-stderr pcreport --format=llvm '*/program'
	assert_equal "$output" $'warm:13000:13000\n 2: 13000'
}

@test "lld puts the hot functions first" {
	need_program ld.lld
	compile program -ffunction-sections -fuse-ld=lld
	train ./program
	pcreport --format=order -o order ./program
	assert_equal "$(head -n 2 order | xargs)" 'hot warm'
	run -0 compile ordered -ffunction-sections -fuse-ld=lld -Wl,--symbol-ordering-file=order
	assert_equal "$output" ''
	assert_equal "$(layout_of program)" 'never hot warm'
	assert_equal "$(layout_of ordered)" 'hot warm never'
}

@test "sessions add up, and another build's samples are left out and counted" {
	compile program "${PROFILING_FLAGS[@]}" -O0
	train --name=old ./program
	compile program "${PROFILING_FLAGS[@]}"
	train --name=one ./program
	train --name=two ./program
	run -0 --separate-stderr pcreport --format=llvm session:old,one,two ./program
	assert_equal "$(number_after Used)" $(($(own_samples session:one) + $(own_samples session:two)))
	assert_equal "$(number_after 'left out')" "$(own_samples session:old)"
	assert_equal "$output" "$(pcreport --format=llvm session:one,two ./program)"
}

@test "a changed binary is refused, until the recorded one is found" {
	compile program "${PROFILING_FLAGS[@]}"
	train ./program
	mkdir kept
	mv program kept
	compile program "${PROFILING_FLAGS[@]}" -O0
	echo precious >out
	for format in llvm bolt order; do
		run -1 pcreport --format=$format -o out ./program
		assert_contains "$output" 'is not the build that was profiled'
		assert_contains "$output" --image-path
		assert_equal "$(<out)" precious
	done
	pcreport --format=llvm --image-path=kept ./program | grep -q '^hot:'
}

@test "a binary without the lines that clang needs gets the flags" {
	for flags in -g0 -gline-tables-only; do
		compile program "$flags"
		train ./program
		run -1 pcreport --format=llvm ./program
		assert_contains "$output" "${PROFILING_FLAGS[*]}"
	done
	build_workload program training.c
	train ./program
	run -0 --separate-stderr pcreport --format=llvm ./program
	assert_contains "$stderr" 'will fit only in part'
	compile program -s
	train ./program
	run -1 pcreport --format=order ./program
	assert_contains "$output" 'do not strip it'
}

@test "too few samples, several programs and a cut list are refused" {
	compile program "${PROFILING_FLAGS[@]}"
	pcrecord -e CPU_CLOCK ./program 0.05
	run -1 pcreport --format=llvm ./program
	assert_contains "$output" '500 are needed: run it for longer'
	cp program other
	pcrecord -e CPU_CLOCK sh -c './program 0.1; ./other 0.1'
	run -1 pcreport --format=bolt
	assert_contains "$output" 'name the one to rebuild'
	run -1 pcreport --format=order --top=3 ./program
	assert_contains "$output" 'leave out --threshold and --top'
}
