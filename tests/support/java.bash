# What must hold for every release of HotSpot. The tests use the java that is first on PATH.
# shellcheck shell=bash

load ../../../support/helpers
load ../../../support/lives
load ../../../support/stacks

compile_java_workloads() {
	need_program javac
	javac -d "$BATS_FILE_TMPDIR" "$WORKLOADS"/java/*.java
	export CLASSPATH=$BATS_FILE_TMPDIR
}

need_java_frames() {
	[[ $(uname -m) == x86_64 ]] || skip "HotSpot's frames are known only on x86-64"
}

# A whole stack of the main thread, up to and including main.
FROM_JAVA_MAIN='^java;[^[][^;]*;.*JavaCalls::call_helper[^;]*;StubRoutines[^;]*;demo.Shapes.main'

# Makes the workload's loop part of its callers from their first call.
JAVA_INLINING=(-XX:-TieredCompilation -Xcomp -XX:CompileCommand=quiet
	'-XX:CompileCommand=compileonly,demo.Shapes::*' '-XX:CompileCommand=inline,demo.Shapes::spin')

# record_shape SHAPE [JVM FLAGS...]: leaves the stacks in the file `folded`. Small copies of the stack
# let the collector keep up on a busy machine.
record_shape() {
	need_java_frames
	record --stack-size=8k java -XX:+PerfDisableSharedMem "${@:2}" demo.Shapes "$1" 0.5 >/dev/null
	pcreport --format=folded >folded 2>/dev/null
}

assert_java_split() {
	assert_spun demo.Shapes.spin 0.5
	assert_stacks folded Shapes.spin "$FROM_JAVA_MAIN;demo.Shapes.split;demo.Shapes.(heavy|light);demo.Shapes.spin"
	assert_share "$(stacks_matching folded Shapes.heavy)" "$(stacks_matching folded Shapes.split)" 0.75
}

assert_hot_java_line() {
	local line
	line=$(grep -n HOT "$WORKLOADS/java/Shapes.java" | cut -d: -f1)
	assert_contains "$(pcreport --lines 2>/dev/null | grep -m1 Shapes.java)" "Shapes.java:$line"
}

check_java_flat() {
	record java -XX:+PerfDisableSharedMem "$@" demo.Shapes split 0.5 >/dev/null
	assert_spun demo.Shapes.spin 0.5
	assert_hot_java_line
}

check_java_stacks() {
	record_shape split "$@"
	assert_java_split
	assert_hot_java_line
}

check_java_inlining() {
	check_java_stacks "${JAVA_INLINING[@]}" \
		-XX:+UnlockDiagnosticVMOptions -XX:+DebugNonSafepoints
	refute_contains "$(<record.log)" approximate
	pcreport --format=folded --frames=native >native 2>/dev/null
	# The frames that really ran were those of the callers.
	assert_between "$(stacks_matching native 'Shapes.(heavy|light|split|main)$')" 1000 2400
}

check_java_half_built_frames() {
	record_shape calls "$@"
	assert_stacks folded fibonacci "$FROM_JAVA_MAIN;demo.Shapes.fibonacci" 0.97
}

check_java_native_calls() {
	record_shape native
	assert_stacks folded ';deflate;' "$FROM_JAVA_MAIN;demo.Shapes.compress;(java.util.zip.Deflater.deflate[^;B]*;)+java.util.zip.Deflater.deflateBytesBytes;Java_java_util_zip_Deflater"
}

check_java_stubs() {
	record_shape stub
	assert_stacks folded 'Shapes.copy|truncated.;Stub' "$FROM_JAVA_MAIN;demo.Shapes.copy"
	assert_between "$(stacks_matching folded 'Shapes.copy;StubRoutines')" 300 2400
	record_shape math
	pcreport --format=folded --frames=native >native 2>/dev/null
	assert_at_least "$(stacks_matching native 'Shapes.(raise|main);StubRoutines')" 30
	assert_between "$(stacks_matching native 'Shapes.fibonacci;StubRoutines')" 0 10
}

check_java_waits_after_unloading() {
	need_java_frames
	background java -XX:+PerfDisableSharedMem demo.Stuck >out
	local jvm=$!
	wait_until grep -q ready out
	record --wall -p "$jvm" --duration=4s
	pcreport --idle --format=folded >folded 2>/dev/null
	assert_at_least "$(stacks_matching folded 'Stuck.main;demo.Stuck.waitForDatabase')" 1000
}

check_java_collector_threads() {
	record_shape garbage -XX:+UseG1GC
	assert_stacks folded 'G1Full.*Task' '^java;[^[].*thread_native_entry'
}

check_java_attach() {
	need_java_frames
	background java -XX:+PerfDisableSharedMem demo.Shapes split 0.5 go >out
	local jvm=$!
	wait_until grep -q ready out
	attach "$jvm" --stack-size=8k
	pcreport --format=folded >folded 2>/dev/null
	assert_java_split
}

# samples_of_side THREAD CLASS: those of threads of one name in classes that begin with the other.
samples_of_side() {
	pcreport -l --format=json "thread:$1" 2>/dev/null | jq --arg class "\$$2" \
		'[.rows[] | select(.symbol | contains($class)) | .samples[0]] | add // 0'
}

# check_java_sides PCRECORD-OPTION JAVA-ARGUMENTS...: a small code cache makes addresses come round.
check_java_sides() {
	need_java_frames
	record ${1:+"$1"} java -XX:+PerfDisableSharedMem -XX:+UseSerialGC -Xmx16m -XX:ReservedCodeCacheSize=3m "${@:2}"
	assert_equal "$(samples_of_side Odd Evn) $(samples_of_side Evn Odd)" "0 0"
}

assert_both_sides_named() {
	assert_between "$(samples_of_side Odd Odd)" 300 8000
	assert_between "$(samples_of_side Evn Evn)" 300 8000
}

check_java_unloading_at_any_pace() {
	check_java_sides '' demo.Churn 2 3000000
	check_java_sides '' -Xint demo.Churn 1 300000 1
	check_java_sides '' -Xint -Dbystanders=true demo.Churn 2 100000
	assert_equal "$(samples_of_side Odd Not) $(samples_of_side Evn Not)" "0 0"
	check_java_sides --stack-size=8k demo.Churn 2 150000000
	assert_both_sides_named
}

# Shenandoah does not count its collections, and without its counters a JVM does not count unloading.
check_java_unloading_without_counts() {
	local shenandoah=(-XX:-UseSerialGC -XX:+UseShenandoahGC)
	check_java_sides '' -XX:-UsePerfData -Xint demo.Churn 1 300000
	check_java_sides '' "${shenandoah[@]}" -Xint demo.Churn 1 300000
	check_java_sides '' "${shenandoah[@]}" -XX:-UsePerfData -Xint demo.Churn 1 300000
	check_java_sides '' "${shenandoah[@]}" -XX:-UsePerfData demo.Churn 2 150000000
	assert_both_sides_named
}

check_java_recompiling() {
	check_java_sides '' demo.Recompile 12 200
	assert_both_sides_named
}

# Until the collector has read a method, a collection costs it its name. On a busy machine that is long.
check_java_names_through_collections() {
	need_java_frames
	record --stack-size=8k java -XX:-UsePerfData -XX:+UseSerialGC -Xmn4m -Xint demo.Plugin
	pcreport --format=folded --frames=native >native 2>/dev/null
	pcreport --format=folded >folded 2>/dev/null
	assert_at_least "$(stacks_matching folded 'Plugin.run;demo.Plugin.allocate')" \
		$(($(stacks_matching native 'thread_entry.*Interpreter') / 2))
}

check_java_redefinition_at_any_pace() {
	printf '%s\n' 'Premain-Class: demo.Redefine' 'Can-Redefine-Classes: true' >manifest
	jar cfm agent.jar manifest
	check_java_sides '' -javaagent:agent.jar demo.Redefine 1 3000000
	check_java_sides '' -javaagent:agent.jar -Xint demo.Redefine 1 300000
	check_java_sides '' -javaagent:agent.jar -Xint -Xmx256m -Dnogc=true demo.Redefine 1 300000
	check_java_sides --stack-size=8k -javaagent:agent.jar demo.Redefine 3 150000000
	assert_both_sides_named
}
