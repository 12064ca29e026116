#!/usr/bin/env bats
# Java methods, with the distribution's JVM.

load ../../../support/java

setup_file() {
	compile_java_workloads
}

setup() {
	enter_sandbox
}

teardown() {
	leave_sandbox
}

@test "compiled methods have names and lines, without flags or stacks" {
	check_java_flat
}

@test "so have interpreted ones" {
	need_java_frames
	check_java_flat -Xint
}

@test "stacks are whole, and divide the time between callers" {
	check_java_stacks
}

@test "so are interpreted ones" {
	check_java_stacks -Xint
}

@test "inlined methods have frames of their own" {
	check_java_inlining
}

@test "a sample in a half-built frame has its callers" {
	check_java_half_built_frames
	check_java_half_built_frames -Xint
}

@test "native code appears beneath the method that called it" {
	check_java_native_calls
}

@test "so does a stub" {
	check_java_stubs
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

@test "a name may have any character" {
	record_shape wide -Xint
	assert_at_least "$(stacks_matching folded 'Shapes.𠮷;demo.Shapes.heavy')" 500
}

@test "inlining is said to be approximate without DebugNonSafepoints" {
	record_shape split "${JAVA_INLINING[@]}"
	assert_contains "$(<record.log)" "approximate: for exact ones, start java with"
}

@test "users need no privilege for their own JVM" {
	need_unprivileged_events
	open_to_nobody
	cp -r "$CLASSPATH/demo" .
	as_nobody pcrecord -e "$FAST" java -XX:+PerfDisableSharedMem -cp . demo.Shapes split 0.5
	assert_spun demo.Shapes.spin 0.5
}
