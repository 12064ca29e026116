#!/usr/bin/env bats
# The daemon names the kernel from --vmlinux, wherever KASLR has put it.

load ../helpers

setup_file() {
	VMLINUX=$("$GUEST_RUN" vmlinux amd64)
	export VMLINUX
	in_guest amd64 <<'SCRIPT'
profile() {
	pcontrol --start >/dev/null
	dd if=/dev/urandom of=/dev/null bs=1M count=100 2>/dev/null
	pcontrol --shutdown >/dev/null
}
grep -m 1 -w _stext /proc/kallsyms | cut -c 1-16 >running_stext
step wrong pcontrol --setup --vmlinux=/usr/bin/dd
pcontrol --setup --separate=library -e CPU_CLOCK:1000003
profile
pcontrol --save=kallsyms
pcontrol --setup --vmlinux="/boot/vmlinux-$(uname -r)"
profile
SCRIPT
}

setup() {
	enter_guest_results
}

linked_address() {
	nm "$VMLINUX" | awk -v name="$1" '$3 == name { print $1; exit }'
}

@test "the hot function is the one that kallsyms names, at its link-time address" {
	# One boot in several hundred is not moved; that proves less, and is no fault.
	[[ $(<running_stext) != "$(linked_address _stext)" ]] || skip "KASLR left the kernel in place"
	for session in kallsyms current; do
		assert_contains "$(pcreport -l --top=5 session:$session 'lib-image:*vmlinux*')" chacha_permute
	done
	assert_equal "$(pcreport -l -w -n -i chacha_permute | cut -d ' ' -f 1)" "$(linked_address chacha_permute)"
}

@test "a file that is not the running kernel is refused" {
	recall wrong
	assert_equal "$status" 1
	assert_contains "$stderr" vmlinux
}
