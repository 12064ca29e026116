#!/usr/bin/env bats
# libpc and user probes on arm64: its counter, its restartable sequences and its registers.
# shellcheck disable=SC2154 # recall sets status, output and stderr
load helpers
load ../support/paths

setup_file() {
	"$SOURCE_DIR/tests/variant" arm64 3>&-
	# The header is the same for every architecture.
	mkdir -p "$GUEST_DIR/include/sys"
	cp "$(gcc -M -include sys/sdt.h -xc /dev/null | grep -o '[^ ]*/sdt\.h' | sed 's/\.h$//')"{,-config}.h \
		"$GUEST_DIR/include/sys"
	guest_workload arm64 counted paths/counted.c "$LIBPC_HEADERS" -I"$GUEST_DIR/include" -DWITH_USDT \
		"$BUILD_DIR/arm64/.libs/libpc.a"
	in_guest arm64 <<'SCRIPT'
step rseq ./counted threads=100000 dump
GLIBC_TUNABLES=glibc.pthread.rseq=0 step atomic ./counted threads=5000 dump
step alone ./counted migrate pin=0 wait=10 fork work=2 dump exit work=3 dump
pcrecord -d /var/lib/pcprof --path=./counted:work,bytes=ret --path=./counted:recurse,bytes=arg1 \
	--path=marked,begin=usdt:./counted:test:begin,end=usdt:./counted:test:end,bytes=arg1 \
	--path=vfs_write,bytes=ret ./counted pin=1 work=100 recurse=5 wait=10 pause=. crash >said || true
SCRIPT
}

setup() { enter_guest_results; }

@test "eight threads on two CPUs lose no update, with rseq or without" {
	recall rseq
	assert_equal "$(passes_in work <<<"$output")" 800000
	recall atomic
	assert_equal "$(passes_in work <<<"$output")" 40000
}

@test "a millisecond reads as one, a migration is discarded, and a child counts for itself" {
	recall alone
	assert_contains "$output" "(1ms/"
	assert_contains "$output" " 0 1 discarded"
	assert_equal "$(passes_in work <<<"$output")" "2 3"
}

@test "libpc, uprobes and USDT agree, in a program that crashes" {
	assert_equal "$(path_figure work '"\(.source) \(.count) \(.bytes)"' cpu:1 | sort | xargs)" \
		"libpc 100 5050 uprobe 100 10100"
	assert_equal "$(path_figure recurse '"\(.count) \(.bytes)"')" "5 15"
	assert_equal "$(path_figure marked '"\(.count) \(.bytes)"')" "105 5065"
	assert_between "$(path_figure wait .min_ns)" 1e6 1.02e6
}

@test "a kernel function is measured" {
	assert_equal "$(path_figure vfs_write '"\(.count) \(.bytes)"')" "1 $(wc -c <said)"
}
