#!/usr/bin/env bats
# What needs a kernel of our own: modules, BPF code, CPU hotplug and restrictive sysctls.

load helpers

setup_file() {
	guest_workload amd64 in_module lives/in_module.c
	guest_workload amd64 socket_filter lives/socket_filter.c
	guest_workload amd64 before lives/named.c -DNAME=before_hotplug
	guest_workload amd64 after lives/named.c -DNAME=after_hotplug
	guest_workload amd64 late lives/named.c -DNAME=on_late_cpu
	GUEST_SMP=3 in_guest amd64 <<'SCRIPT'
cpu() { echo "$2" >"/sys/devices/system/cpu/cpu$1/online"; }
# A busy host costs the guest timer ticks, so work comes in pieces and lower bounds are loose.
spin_on() { for _ in {1..12}; do taskset -c "$1" "$2" 0.05 >/dev/null; done; }
nobody() { setpriv --reuid=65534 --regid=65534 --clear-groups "$@"; }
modprobe -a algif_hash
cpu 1 0
pcontrol --setup --separate=library,cpu -e CPU_CLOCK:3730003 >/dev/null
pcontrol --start >/dev/null
modprobe wp512
./in_module
./socket_filter
spin_on 2 ./before
cpu 2 0
cpu 2 1
cpu 1 1
# The collector promises to find new CPUs within a second, and nothing shows when it has.
sleep 2.5
spin_on 2 ./after
spin_on 1 ./late
pcontrol --save=visible >/dev/null
pcontrol --shutdown >/dev/null
pcontrol --reset >/dev/null

echo 2 >/proc/sys/kernel/kptr_restrict
step hidden pcontrol --start
./in_module
pcontrol --shutdown >/dev/null

cp bin/pcrecord /tmp/
cd /tmp
echo 3 >/proc/sys/kernel/perf_event_paranoid
step forbidden nobody ./pcrecord -d /tmp/own true
echo 2 >/proc/sys/kernel/perf_event_paranoid
step allowed nobody ./pcrecord -d /tmp/own true
SCRIPT
}

setup() {
	enter_guest_results
}

@test "a module that is loaded during the run is an image of its own, with names" {
	in_module=$(samples_in image wp512 session:visible)
	assert_at_least "$in_module" 20
	assert_between "$(pcreport -l --format=json session:visible lib-image:wp512 |
		jq '[.rows[] | select(.symbol | startswith("wp512_")) | .samples[0]] | add')" \
		$((in_module * 8 / 10)) "$in_module"
}

@test "a BPF program that is loaded during the run is named" {
	assert_at_least "$(pcreport -l --format=json session:visible |
		jq '[.rows[] | select(.symbol | endswith("_slow_filter")) | .samples[0]] | add')" 10
}

@test "CPUs with a gap between them are sampled, and so are those that come back or come late" {
	assert_between "$(samples_in symbol before_hotplug session:visible cpu:2)" 5 250
	assert_between "$(samples_in symbol after_hotplug session:visible cpu:2)" 5 250
	assert_between "$(samples_in symbol on_late_cpu session:visible cpu:1)" 5 250
}

@test "the idle loop is left out" {
	assert_equal "$(pcreport -l session:visible | grep -cE 'safe_halt|default_idle|do_idle')" 0
}

@test "the session holds kernel offsets, not the addresses of this boot" {
	assert_at_least "$(samples_in image vmlinux session:visible)" 1
	refute_contains "$(pcreport -d session:visible lib-image:vmlinux,wp512)" ffffffff
}

@test "with hidden kernel addresses, sampling goes on without names and says why" {
	recall hidden
	assert_equal "$status" 0
	assert_contains "$stderr" "kernel.kptr_restrict is 2"
	assert_at_least "$(samples_in symbol '(no symbols)' lib-image:vmlinux)" 20
	run pcreport
	assert_contains "$output" "kernel.kptr_restrict is 2"
}

@test "paranoid level 3 is refused with the sysctl, its value and the remedy" {
	recall forbidden
	assert_equal "$status" 1
	assert_contains "$stderr" "perf_event_paranoid is 3"
	assert_contains "$stderr" "sysctl"
	recall allowed
	assert_equal "$status" 0
}
