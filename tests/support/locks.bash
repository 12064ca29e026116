# What the tests of live lock collection share.
# shellcheck shell=bash

need_lock_tracepoints() {
	need_root
	need_bpf
	grep -qs btf_trace_contention_begin /sys/kernel/btf/vmlinux || skip "needs Linux 5.19 with BTF"
}

# lock_figure REPORT LOCK FILTER: applies a jq filter to the lock's row of a JSON report.
lock_figure() {
	jq -r --arg lock "$2" ".rows[] | select(.lock == \$lock) | $3" "$1"
}
