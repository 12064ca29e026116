#!/usr/bin/env bats
# What reports take from the user's cache must be what they would have found without it.

load ../../support/report
load ../../support/names

setup() {
	enter_sandbox
	export PCPROF_CACHE=$PWD/cache
}

# sample_instructions [STEP]: a session with a sample at every STEP-th instruction of ./program.
sample_instructions() {
	local address
	rm -rf "$PCPROF_DIR"
	{
		echo "run depth=8 separate=library,kernel"
		echo "image path=$PWD/program identity=$(symbolize about program | cut -d' ' -f1) names=unread"
		for address in $(instructions_of program "${1:-1}"); do
			echo "count image=$PWD/program offset=$((address)) stack=[truncated]"
		done
	} | session
}

reports() {
	pcreport --format=folded
	pcreport --lines --long-filenames
	pcreport -l -g
}

# The reports, with their warnings, are the same without the cache, on filling it, and from it.
assert_cache_changes_nothing() {
	PCPROF_CACHE='' reports >expected 2>&1
	reports 2>&1 | diff expected -
	reports 2>&1 | diff expected -
}

entries() {
	stat -c '%n %i %y' cache/*
}

@test "a second report needs no DWARF, and a new session adds to what is known" {
	build_names program
	sample_instructions 7
	assert_cache_changes_nothing
	sample_instructions 2
	assert_cache_changes_nothing
	grep -q 'with_inlines;outer_helper' expected
	grep -q 'inlined\.h:' expected
	entries >before
	sample_instructions 7
	assert_cache_changes_nothing
	entries | diff before -
}

@test "for a file that is needed again, units and inflated sections are kept too" {
	seq -f 'struct a_type_with_a_long_name_%g { int member; };' 6000 >types.c
	build_names program types.c -gz -fno-eliminate-unused-debug-types
	for step in 16 8 4; do
		sample_instructions $step
		assert_cache_changes_nothing
	done
	grep -q 'with_inlines;outer_helper' expected
	find cache -size +128k -exec stat -c '%i %y' {} + >before
	[[ -s before ]]
	sample_instructions 2
	assert_cache_changes_nothing
	find cache -size +128k -exec stat -c '%i %y' {} + | diff before -
	truncate -s -1 cache/*
	assert_cache_changes_nothing
}

@test "a stripped file, a debug file that turns up and one that changes each give their own answers" {
	build_names program
	sample_instructions 3
	assert_cache_changes_nothing
	split_debug program
	assert_cache_changes_nothing
	grep -q 'no source lines' expected
	install_debug program.debug
	objcopy --dump-section .debug_str=names "$INSTALLED"
	sed -i s/outer_helper/OUTER_HELPER/ names
	assert_cache_changes_nothing
	grep -q ';outer_helper' expected
	objcopy --update-section .debug_str=names "$INSTALLED"
	assert_cache_changes_nothing
	grep -q ';OUTER_HELPER' expected
}

@test "a file with no build ID is not taken for the one that it replaced" {
	build_names program -Wl,--build-id=none
	sample_instructions 3
	assert_cache_changes_nothing
	build_names other -Wl,--build-id=none -Douter_helper=other_helper
	touch -r program other
	cp -p other program
	sample_instructions 3
	assert_cache_changes_nothing
	grep -q ';other_helper' expected
}

@test "split units that come and go are noticed" {
	build_names program -gsplit-dwarf
	sample_instructions 3
	mkdir away
	mv ./*.dwo away
	assert_cache_changes_nothing
	grep -q 'some inlined functions' expected
	mv away/* .
	assert_cache_changes_nothing
	grep -q ';outer_helper' expected
	rm ./*.dwo
	assert_cache_changes_nothing
}

@test "a source path through a link is followed again when the link changes" {
	mkdir -p one/build two/build
	tee one/main.c two/main.c <<<'int main(void) { return 0; }' >/dev/null
	ln -s one/build link
	gcc -g -o program "$PWD/link/../main.c"
	sample_instructions
	assert_cache_changes_nothing
	grep -q one/main.c expected
	ln -sfn two/build link
	assert_cache_changes_nothing
	grep -q two/main.c expected
}

@test "another build of pcprof has entries of its own" {
	build_names program
	sample_instructions 9
	pcreport --lines >expected
	cp "$BUILD_DIR/pcreport" .
	./pcreport --lines | diff expected -
	assert_equal "$(entries | wc -l)" 2
}

@test "a report whose reader has left still fills the cache" {
	build_names program
	sample_instructions 9
	exec 4> >(true)
	wait $!
	pcreport --lines >&4 || true
	assert_equal "$(entries | wc -l)" 1
}

@test "a cache that is nearly full or read-only is left alone" {
	need_root
	unshare -m true || skip "needs mount namespaces"
	build_names program
	sample_instructions 9
	PCPROF_CACHE='' pcreport --lines >expected
	mkdir cache
	for options in size=1m ro; do
		unshare -m sh -c "mount -t tmpfs -o $options none cache && pcreport --lines && ls cache" 2>&1 |
			diff expected -
	done
}
