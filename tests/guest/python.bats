#!/usr/bin/env bats
# Python frames in a recording of the whole system, under the verifier of an older kernel.

load helpers
load ../support/stacks

setup_file() {
	need_bpf
	mkdir -p "$GUEST_DIR"
	cat >"$GUEST_DIR/paths.py" <<-'END'
		import random, time
		def walk(depth):
		    return random.choice((left, right))(depth - 1) if depth else sum(range(300))
		def left(depth): return walk(depth)
		def right(depth): return walk(depth)
		end = time.process_time() + 2
		while time.process_time() < end: walk(20)
	END
	in_guest amd64 <<'SCRIPT'
links() { ls -l "/proc/$(</var/lib/pcprof/lock)/fd" | grep -c 'bpf.link' || true; }
pcontrol --start --callgraph=128 --no-vmlinux --event=CPU_CLOCK:5000011
step before links
python3 -S -c 'import time
while True: sum(range(1000)); time.sleep(0.001)' &
while [[ $(links) == 0 ]] && ((SECONDS < 200)); do pcontrol --dump; done
kill $!
python3 -S paths.py
pcontrol --shutdown
SCRIPT
}

setup() {
	enter_guest_results
}

@test "events carry no BPF program until Python is sampled" {
	recall before
	assert_equal "$output" 0
}

@test "stacks that never repeat are whole" {
	pcreport --format=folded --frames=source >folded
	assert_stacks folded ';(left|right)' '^[^;]*;<module>[^;]*;walk;(left|right)'
}
