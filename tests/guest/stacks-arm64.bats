#!/usr/bin/env bats
# Stacks on arm64, with signed return addresses, and system-wide.

load helpers
load ../support/stacks

setup_file() {
	local flags=(-fomit-frame-pointer -mbranch-protection=standard)
	guest_workload arm64 stacks stacks.c "${flags[@]}"
	guest_workload arm64 frames frames.c "${flags[@]}" -Wl,-z,lazy
	"$SOURCE_DIR/tests/variant" arm64 tests/tools/unwind_steps 3>&-
	cp "$BUILD_DIR/arm64/tests/tools/unwind_steps" "$GUEST_DIR"
	GUEST_SMP=1 GUEST_CPU=max,pauth-impdef=on,sve=off in_guest arm64 <<'SCRIPT'
grep -q paca /proc/cpuinfo
step steps env -i ./unwind_steps ./frames
for shape in split signal thread kernel; do
	step "$shape" pcrecord -d "$shape" -g -e CPU_CLK_UNHALTED:200003 ./stacks "$shape" 0.08
	pcreport --session-dir="$shape" --format=folded >"$shape.folded"
done
pcontrol --start --callgraph=64 --event=CPU_CLK_UNHALTED:500009
step system ./stacks split 0.2
pcontrol --shutdown
pcreport --session-dir=/var/lib/pcprof --format=folded >system.folded
SCRIPT
}

setup() {
	enter_guest_results
}

@test "every instruction unwinds rightly" {
	recall steps
	assert_equal "$status" 0
	# glibc's table is wrong for the first and last instructions of its lazy resolver.
	assert_every_step_unwinds steps.out '^wrong (call_weak_fn|.*/ld-linux)|^cut '
	local cut wrong
	read -r _ cut wrong < <(tail -n 1 steps.out)
	assert_between $((cut + wrong)) 0 60
}

@test "one leaf is divided between its two callers, one of them behind qsort" {
	assert_split split.folded "$(<split.out)"
}

@test "signal handlers, threads and system calls have whole stacks" {
	assert_stacks signal.folded ';leaf' "$FROM_MAIN;signalled;([^;]+;)+handler;leaf"
	assert_stacks thread.folded ';leaf' '^stacks;[^[][^;]*;([^;]+;)+thread_main;leaf'
	assert_stacks kernel.folded 'el0_svc' "$FROM_MAIN;calling_kernel;" 0.8
}

@test "the daemon takes stacks system-wide" {
	assert_split system.folded "$(<system.out)"
}
