#!/usr/bin/env bats
# Generated code gets the names that its runtime lists, and the session keeps them.

load ../../support/helpers
load ../../support/lives

FIRST='JS:first (a b.js:1)'

setup() {
	enter_sandbox
}

teardown() {
	forget_listings
	leave_sandbox
}

# Each runtime prints its pid, which the tests keep in the file `pid`.
forget_listings() {
	[[ ! -s pid ]] || rm -f "/tmp/perf-$(head -n 1 pid).map" jit-*.dump
}

# samples_matching PATTERN: in the generated functions whose name has it.
samples_matching() {
	pcreport -l --format=json | jq --arg part "$1" \
		'[.rows[] | select(.image == "[anon]" and (.symbol | contains($part))) | .samples[0]] | add // 0'
}

@test "a jitdump tells apart, by time, two functions at one address" {
	build_workload jit lives/jit.c
	record ./jit dump >pid
	forget_listings
	assert_spun "$FIRST" 0.9
	assert_spun second 0.3
}

@test "a perf map does so too, and a line that is still being written is left alone" {
	build_workload jit lives/jit.c
	record ./jit map >pid
	forget_listings
	assert_between "$(samples_matching first)" 1500 4400
	assert_between "$(samples_matching second)" 300 1500
	assert_equal "$(samples_matching fini)" 0
}

@test "a map that is written at exit names the samples taken before" {
	build_workload jit lives/jit.c
	record ./jit late >pid
	forget_listings
	assert_spun "$FIRST" 0.9
	assert_spun second 0.3
}

@test "a container's map is found by its inner pid, in its own /tmp" {
	need_root
	build_workload jit lives/jit.c
	mkdir inner
	record unshare -mpf --mount-proc bash -c 'mount --bind inner /tmp; ./jit late; true'
	assert_spun "$FIRST" 0.9
}

@test "another user's map is ignored, with a warning" {
	need_root
	build_workload jit lives/jit.c
	mkdir inner
	cp jit inner/
	# shellcheck disable=SC2016 # for the inner shell
	record unshare -m bash -c 'mount --bind inner /tmp; install -o 65534 /dev/null /tmp/perf-$$.map; exec /tmp/jit map'
	assert_equal "$(samples_matching first)" 0
	assert_contains "$(<record.log)" "belongs to user 65534"
}

@test "a FIFO in a map's place stalls nothing" {
	build_workload jit lives/jit.c
	# shellcheck disable=SC2016 # for the inner shell
	record bash -c 'mkfifo /tmp/perf-$$.map; exec 5<>/tmp/perf-$$.map; exec ./jit map' >pid
	assert_spun '(no symbols)' 1.2 'lib-image:*anon*'
}

@test "node's functions are named from its perf map and from its jitdump" {
	need_program node
	for option in --perf-basic-prof --perf-prof; do
		record node $option "$WORKLOADS/lives/hot.js" >pid
		forget_listings
		assert_between "$(samples_matching hotScriptFunction)" 1800 6000
	done
}

@test "names are kept that come seconds after the last sample in generated code" {
	need_program node
	# The end of a jitdump is written at exit.
	record node --perf-prof "$WORKLOADS/lives/hot.js" 2200 >pid
	assert_between "$(samples_matching hotScriptFunction)" 1800 6000
}

@test "a JVM whose tables are not read is named from the map that it writes at exit" {
	need_program javac
	javac -d . "$WORKLOADS/lives/Hot.java"
	# pcprof knows HotSpot by the name of its library.
	local home
	home=$(dirname "$(dirname "$(readlink -f "$(command -v java)")")")
	cp -rsL "$home" jdk 2>/dev/null || true
	cp --remove-destination "$home/bin/java" jdk/bin/
	cp --remove-destination "$home/lib/libjli.so" jdk/lib/
	cp "$home/lib/server/libjvm.so" jdk/lib/server/other.so
	ln -sf other.so jdk/lib/server/libjvm.so
	record jdk/bin/java -XX:-UsePerfData -XX:+UnlockDiagnosticVMOptions -XX:+DumpPerfMapAtExit -XX:-Inline Hot >pid
	forget_listings
	assert_between "$(samples_matching Hot.hotJavaMethod)" 1800 6000
}
