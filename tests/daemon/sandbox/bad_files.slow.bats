#!/usr/bin/env bats
# Files of an ordinary user's making cost root's daemon their own names, and nothing else.
# shellcheck disable=SC2016 # inner shells expand their own arguments

load ../../support/helpers
load ../../support/control
load ../../support/lives

setup() {
	need_root
	enter_sandbox
	open_to_nobody
	named honest honest
	named spoilt spoilt
}

teardown() {
	[[ ! -s pids ]] || xargs -I{} rm -f /tmp/perf-{}.map <pids
	leave_daemon_sandbox
}

# run_as_user SCRIPT: under the daemon, which must then still name an honest program.
run_as_user() {
	local shell daemon
	mkfifo -m 666 gate
	background setpriv --reuid=65534 --regid=65534 --clear-groups \
		bash -ec "read -r <gate; $1; ./honest 0.1; touch finished; read -r <gate"
	shell=$!
	pcontrol --start --event="$FAST" --pid="$shell" --callgraph=16
	daemon=$(daemon_pid)
	echo >gate
	wait_until test -e finished
	timeout 60 pcontrol --dump
	assert_equal "$(daemon_pid)" "$daemon"
	assert_between "$(awk '$1 == "VmHWM:" { print $2 }' "/proc/$daemon/status")" 1 500000
	assert_spun honest 0.1
}

assert_counted() {
	assert_between "$(samples_in app "$1" 2>/dev/null)" $(($2 * 6 / 10)) $(($2 * 3))
}

@test "executables that are corrupt, huge, or replaced by a FIFO" {
	python3 - <<-'END'
		import random, struct
		random.seed(1)
		good = open("spoilt", "rb").read()
		table, = struct.unpack_from("<Q", good, 40)
		open("corrupt", "wb").write(good[:table] + random.randbytes(len(good) - table))
		huge = bytearray(good)
		for header in range(table + 64, len(good), 64):
		    struct.pack_into("<Q", huge, header + 32, 24 << 30)
		open("huge", "wb").write(huge)
	END
	truncate -s 64G huge
	chmod 755 corrupt huge
	run_as_user './corrupt 0.1; ./huge 0.1; cp spoilt gone; ./gone 0.1; rm gone; mkfifo gone'
	for program in corrupt huge gone; do
		assert_counted $program 400
	done
}

@test "JIT maps that are corrupt, huge, or a FIFO" {
	build_workload jit lives/jit.c
	cat >spoil <<-'END'
		echo $$ >>pids
		map=/tmp/perf-$$.map
		if [ "$1" = fifo ]; then
			mkfifo $map
			exec 5<>$map
		else
			(
				until [ -s $map ]; do sleep 0.01; done
				if [ "$1" = huge ]; then truncate -s 64G $map; else cat jit jit jit >>$map; fi
			) &
		fi
		exec ./jit map
	END
	run_as_user 'for kind in corrupt huge fifo; do sh spoil $kind; done'
	assert_counted jit $((3 * 4800))
	assert_contains "$(pcreport 2>&1)" "perf-$(sed -n 2p pids).map is damaged"

	assert_contains "$(sqlite3 -readonly "$PCPROF_DIR/samples/current.db" .dump)" 'is damaged'
	pcontrol --reset
	pcontrol --dump
	refute_contains "$(sqlite3 -readonly "$PCPROF_DIR/samples/current.db" .dump)" 'is damaged'
}
