#!/usr/bin/env bats
# The ways of leaving a probed function, on arm64.
load helpers
load ../support/paths

FUNCTIONS=(thrown_through catches jumps_if_odd has_jump_table tail_calls tail_calls_a_pointer branches loops)

setup_file() {
	need_bpf
	mkdir -p "$GUEST_DIR"
	# clang compiles the C++, so that no cross g++ is needed. It keeps a weak function whole.
	WORKLOAD_CC=clang build_workload "$GUEST_DIR/exits.o" paths/exits.cc -c -fPIE -Dnoipa=weak \
		-nostdinc++ --target=aarch64-linux-gnu --sysroot="$("$GUEST_RUN" sysroot arm64)"
	aarch64-linux-gnu-gcc --sysroot="$("$GUEST_RUN" sysroot arm64)" -o "$GUEST_DIR/exits" \
		"$GUEST_DIR/exits.o" -l:libstdc++.so.6 -lgcc_s
	in_guest arm64 <<<"pcrecord ${FUNCTIONS[*]/#/--path=./exits:} ./exits leave"
}

setup() { enter_guest_results; }

@test "each pass is timed or unfinished, as on x86-64" {
	local name
	for name in "${FUNCTIONS[@]}"; do
		path_figure "$name" '"\(.count)+\(.discarded)"'
	done >figures
	assert_equal "$(xargs <figures)" "5+5 10+0 5+5 10+0 5+5 5+5 10+0 10+0"
}
