# What the tests of code-path counters share.
# shellcheck shell=bash

LIBPC_DIR=$BUILD_DIR/.libs
LIBPC_HEADERS=-I$SOURCE_DIR/lib/pc

# build_with_libpc OUTPUT SOURCE [FLAGS...]: a library that has sanitizers needs their run time.
build_with_libpc() {
	local sanitizers=()
	if nm "$LIBPC_DIR/libpc.a" | grep -q __asan_; then
		sanitizers=("-fsanitize=address,undefined")
	fi
	build_workload "$1" "paths/$2" "$LIBPC_HEADERS" -Wall -Wextra -Werror "${sanitizers[@]}" "${@:3}"
}

need_two_cpus() {
	taskset -c 0 taskset -c 1 true || skip "needs CPUs 0 and 1"
}

need_path_probes() {
	need_root
	need_bpf
	[[ -e /sys/kernel/btf/vmlinux && -e /sys/bus/event_source/devices/uprobe ]] ||
		skip "needs a kernel with BTF and uprobes"
}

# path_figure NAME FILTER [PCREPORT ARGUMENTS...]: applies a jq filter to the rows of that name.
path_figure() {
	pcreport --paths --format=json "${@:3}" |
		jq -r --arg name "$1" ".rows[] | select(.name == \$name) | $2"
}

# passes_in NAME <LINES: the count plus the discards, in the lines of pc_dump or DIR/perf/all.
passes_in() {
	awk -v name="$1" '$1 == name { print $2 + ($NF ~ /discarded|unfinished/ ? $(NF - 1) : 0) }' | xargs
}

# until_paused FILE: waits for `counted pause=FILE`, whose output goes to `said`.
until_paused() {
	wait_until grep -qsx "waiting for $1" said
}
