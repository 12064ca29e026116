#!/usr/bin/env bats
# Kernel functions as code paths, through fentry and through kprobes, in the x86-64 guest.
# shellcheck disable=SC2154 # recall sets status, output and stderr
load helpers
load ../support/paths

setup_file() {
	need_bpf
	mkdir -p "$GUEST_DIR"
	build_with_libpc "$GUEST_DIR/counted" counted.c "$LIBPC_DIR/libpc.a"
	in_guest amd64 <<'SCRIPT'
pcontrol --start --path=update_process_times --path=alloc_pages --path=kmem_cache_alloc \
	--path=kmem_cache_free --path=kfree
echo 1 >/var/lib/pcprof/perf/reset
dd if=/dev/zero bs=4096 count=500 status=none | cat >/dev/null
./counted work=6
step all cat /var/lib/pcprof/perf/all
step first_cpu cat /var/lib/pcprof/perf/0
pcontrol --shutdown

for kind in fentry kprobe; do
	PCPROF_PATH_PROBES=$kind step $kind pcrecord -d /tmp/$kind --path=vfs_write,bytes=arg3 \
		--path=ksys_write,bytes=ret --path=do_nanosleep \
		sh -c 'dd if=/dev/zero of=/dev/null bs=512 count=300 status=none; sleep 0.2'
	cp /tmp/$kind/samples/current.db $kind.db
done
step forbidden pcrecord -d /tmp/forbidden --path=exc_int3 true
SCRIPT
}

setup() { enter_guest_results; }

@test "five allocator and timer functions are measured system-wide, in the session and the files" {
	for name in update_process_times alloc_pages kmem_cache_alloc kmem_cache_free kfree; do
		recall all
		local shown
		shown=$(passes_in $name <<<"$output")
		assert_between "$shown" 1 "$(path_figure $name '.count + .discarded')"
		path_figure $name '.source == "fentry" and .min_ns <= .median_ns and .median_ns <= .p99_ns and
			.p99_ns <= .max_ns and .probe_cost_ns > 0' | grep -x true
	done
	# Each page of a pipe is allocated as it is written.
	assert_at_least "$(passes_in alloc_pages <<<"$output")" 250
	assert_equal "$(path_figure work '.count + .discarded')" 6
	recall first_cpu
	assert_contains "$output" update_process_times
}

@test "fentry and kprobes both count exactly, with an argument or the result as bytes" {
	for kind in fentry kprobe; do
		for name in vfs_write ksys_write; do
			assert_equal "$(path_figure $name '"\(.source) \(.count) \(.discarded) \(.bytes)"' \
				session:./$kind.db)" "$kind 300 0 153600"
		done
		assert_between "$(path_figure do_nanosleep .total_ns session:./$kind.db)" 0.19e9 \
			"$(sqlite3 -readonly $kind.db 'SELECT ended - started FROM run')"
		# The cost is that of the fastest of 16 short batches, so a busy host hardly adds to it.
		assert_between "$(path_figure vfs_write .probe_cost_ns session:./$kind.db)" 1 5e6
	done
}

@test "a function that may not be probed is refused, and markers are suggested" {
	recall forbidden
	assert_equal "$status" 1
	assert_contains "$stderr" "cannot measure exc_int3: the kernel forbids function probes"
	assert_contains "$stderr" "begin=tp:"
}
