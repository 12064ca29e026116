#!/usr/bin/env bats
# Java methods, with the newest JVM: the checks that depend on how a release lays out its code.

load ../../../support/java
load ../../../support/conda

setup_file() {
	use_conda openjdk=25
	compile_java_workloads
}

setup() {
	enter_sandbox
}

teardown() {
	leave_sandbox
}

@test "compiled, inlined and interpreted methods have names, lines and whole stacks" {
	check_java_stacks
	check_java_inlining
	check_java_stacks -Xint
	check_java_flat -Xint
}

@test "stacks are whole through half-built frames, native code and stubs" {
	check_java_half_built_frames
	check_java_half_built_frames -Xint
	check_java_native_calls
	check_java_stubs
}

@test "code that takes an unloaded class's place never lends it its name" {
	check_java_unloading_at_any_pace
}

@test "nor when the JVM counts no collections, or no classes" {
	check_java_unloading_without_counts
}

@test "nor does code that takes a redefined class's place" {
	check_java_redefinition_at_any_pace
}

@test "nor does a method that is compiled into another's place" {
	check_java_recompiling
}

@test "interpreted methods keep their names through frequent collections" {
	check_java_names_through_collections
}

@test "a virtual thread's stack is whole, or is marked as truncated" {
	need_java_frames
	record --stack-size=8k java -XX:+PerfDisableSharedMem -XX:-Inline demo.Resumed
	pcreport --format=folded >folded 2>/dev/null
	assert_at_least "$(stacks_matching folded 'Resumed.inner;demo.Shapes.light')" 300
	assert_equal "$(stacks_matching folded '^java;[^[].*StubRoutines[^;]*;demo.Resumed.(outer|middle|inner)')" 0
}

@test "the collector's threads have whole stacks" {
	check_java_collector_threads
}

@test "a thread that stays blocked has names, although classes have been unloaded" {
	check_java_waits_after_unloading
}

@test "a running JVM needs no restart" {
	check_java_attach
}
