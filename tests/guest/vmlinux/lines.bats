#!/usr/bin/env bats
# The kernel's source lines and assembly, from the vmlinux of the kernel that was profiled.

load ../helpers
load ../../support/names

setup_file() {
	VMLINUX=$("$GUEST_RUN" vmlinux amd64)
	export VMLINUX
	guest_workload amd64 stubs names/stubs.c
	in_guest amd64 <<'SCRIPT'
pcrecord -d kernel -e CPU_CLOCK:1000003 dd if=/dev/urandom of=/dev/null bs=1M count=100
step lines pcreport --session-dir=kernel --files mode:kernel
pcrecord -d named -k "/boot/vmlinux-$(uname -r)" -e CPU_CLOCK:1000003 dd if=/dev/urandom of=/dev/null bs=1M count=30
pcrecord -d vdso -e CPU_CLOCK:1000003 ./stubs 0.5
SCRIPT
}

setup() {
	enter_guest_results
}

report() {
	pcreport --session-dir=kernel --image-path="$VMLINUX" --format=json 'lib-image:*vmlinux' "$@"
}

@test "vmlinux is found where distributions put it" {
	recall lines
	assert_equal "$status" 0
	assert_contains "$output" chacha.c
}

@test "the hot function's lines are in its source file" {
	assert_equal "$(report --lines | jq -r '.rows | map(select(.symbol == "chacha_permute")) |
		max_by(.samples[0]).file | test("chacha.c$|bitops.h$")')" true
}

@test "every sampled address has the inline chain that llvm-symbolizer gives" {
	need_program llvm-symbolizer
	pcreport --session-dir=named -d 'lib-image:*vmlinux' |
		awk '/^  ffffffff/ { print "0x" $1 }' >addresses
	ln -sf "$VMLINUX" vmlinux
	assert_equal "$(line_differences vmlinux | head)" ""
	assert_contains "$(<theirs)" chacha.c
}

@test "the kernel's assembly is annotated" {
	run -0 pcannotate --session-dir=kernel --image-path="$VMLINUX" -a -i chacha_permute
	assert_contains "$output" "$(address_of "$VMLINUX" chacha_permute) <chacha_permute>: /* chacha_permute total:"
	assert_contains "$output" rol
}

@test "this kernel's vdso has names too" {
	assert_contains "$(pcreport --session-dir=vdso -l --top=1 'lib-image:*vdso*')" clock_gettime
}
