#!/usr/bin/env bats
# --wall and --locks on real programs, and on very many threads.

load ../../../support/helpers
load ../../../support/lives
load ../../../support/wall

setup() {
	enter_sandbox
	need_root
	need_bpf
}

teardown() {
	if [[ ${POSTMASTER-} ]]; then
		kill -QUIT "$POSTMASTER"
		wait "$POSTMASTER" || true
	fi
	leave_sandbox
}

start_postgres() {
	BIN=$(echo /usr/lib/postgresql/*/bin)
	[[ -x $BIN/postgres ]] || skip "PostgreSQL is not installed"
	open_to_nobody
	as_nobody "$BIN/initdb" --no-sync -A trust -U me data >/dev/null
	read -ra AS < <(prefix_for_user nobody)
	background "${AS[@]}" "$BIN/postgres" -D data -k "$PWD" -p 5432 -h '' 2>server.log
	POSTMASTER=$!
	export PGHOST=$PWD PGPORT=5432 PGUSER=me PGDATABASE=postgres
	wait_until "$BIN/pg_isready" -q
	"$BIN/pgbench" -iq 2>/dev/null
}

# backends_in EVENT COUNT: PostgreSQL itself says that so many wait for that.
backends_in() {
	(($("$BIN/psql" -Atc "select count(*) from pg_stat_activity
		where '$1' in (wait_event, wait_event_type)") >= $2))
}

@test "PostgreSQL: a held row lock is lock time and a slow client is io, with or without privilege" {
	start_postgres
	background "$BIN/psql" -qc 'begin; update pgbench_branches set bbalance = 0; select pg_sleep(600)'
	wait_until backends_in PgSleep 1
	background "$BIN/pgbench" -n -c 6 -T 600
	mkfifo unread
	exec 4<>unread
	background "$BIN/psql" -qc 'copy pgbench_accounts to stdout' >unread
	wait_until backends_in Lock 6
	wait_until backends_in ClientWrite 1
	for prefix in env "${AS[*]}"; do
		rm -rf pcprof_data
		$prefix pcrecord --wall -p "$POSTMASTER" --duration=1s
		assert_between "$(ms_in ';heap_update;|;heap_lock_tuple;' state:lock)" 5700 18000
		assert_between "$(ms_in ';DoCopyTo;.*;secure_write;' state:io)" 950 3000
	done
}

@test "PostgreSQL under pgbench: --wall and --locks both call its light locks contention" {
	start_postgres
	"$BIN/pgbench" -n -N -c 8 -t 1 >/dev/null
	began=$EPOCHREALTIME
	pcrecord --wall --locks -p "$POSTMASTER" "$BIN/pgbench" -n -N -c 12 -T 2 >/dev/null
	elapsed=$(ms_since "$began")
	assert_between "$(ms_in ';LWLockAcquire' state:lock)" 1 $((12 * elapsed))
	assert_equal "$(ms_in ';LWLockAcquire.*sys_futex' state:sleeping)" 0
	assert_equal "$(pcreport --locks --format=json | jq -c '[.rows[] |
		select(any(.callers[]; .symbol == "PGSemaphoreLock")) | .idle] | unique')" '[false]'
}

@test "waiting for Python's global lock is contention" {
	need_program /usr/bin/python3
	cat >busy.py <<-'END'
		import threading
		threads = [threading.Thread(target=lambda: [0 for _ in range(4_000_000)]) for _ in range(3)]
		for thread in threads: thread.start()
		for thread in threads: thread.join()
	END
	began=$EPOCHREALTIME
	pcrecord --wall --locks /usr/bin/python3 busy.py
	elapsed=$(ms_since "$began")
	assert_between "$(ms_in 'pthread_cond_timedwait' state:lock)" 20 $((3 * elapsed))
	assert_equal "$(pcreport --locks --format=json |
		jq -c '[.rows[] | select(.type == "user-gil") | .idle] | unique')" '[false]'
}

@test "Java's monitors and locks are contention, and its own threads are idle" {
	need_program javac
	cat >Rivals.java <<-'END'
		import java.util.concurrent.locks.*;
		public class Rivals {
			static final Lock lock = new ReentrantLock();
			static void nap() {
				try { Thread.sleep(300); } catch (InterruptedException e) { }
			}
			static synchronized void hold() { nap(); }
			static void take() { lock.lock(); lock.unlock(); }
			public static void main(String[] arguments) {
				lock.lock();
				for (int i = 0; i < 4; i++)
					new Thread(Rivals::take).start();
				new Thread(Rivals::hold).start();
				new Thread(Rivals::hold).start();
				hold();
				nap();
				lock.unlock();
			}
		}
	END
	javac -J-XX:TieredStopAtLevel=1 Rivals.java
	began=$EPOCHREALTIME
	pcrecord --wall --locks java -Xint Rivals
	elapsed=$(ms_since "$began")
	assert_between "$(ms_in 'ObjectMonitor::enter' state:lock)" 200 $((2 * elapsed))
	[[ $(uname -m) != x86_64 ]] ||
		assert_between "$(ms_in ';Rivals.take;' state:lock)" 600 $((4 * elapsed))
	assert_equal "$(ms_in 'signal_thread_entry.*futex' --idle state:lock)" 0
	assert_at_least "$(ms_in 'signal_thread_entry.*futex' --idle state:sleeping)" 500
	assert_contains "$(pcreport 2>&1)" 'idle threads waited for work'
	pcreport --locks --format=json >locks
	assert_equal "$(jq -c '[.rows[] | select(.type == "user-monitor") | .idle] | unique' locks)" '[false]'
	# Its stacks have no Java frames, so it cannot tell a lock from a queue.
	assert_equal "$(jq -c '[.rows[] | select(any(.callers[]; .symbol | startswith("Parker::park"))) |
		select(.type != "user-mutex") | .idle] | unique' locks)" '[false]'
}

@test "5,000 threads that were idle before the attach all get their stack" {
	build_workload waiting waiting.c
	background ./waiting pool 5000 600 >log
	pid=$!
	wait_until grep -q ready log
	wait_until all_asleep "$pid" 5001
	pcrecord --wall -p "$pid" --duration=5s
	assert_between "$(ms_between 2.5 3.5 ';await_work;' --idle)" 4900000 5100000
	assert_contains "$(pcreport)" '5000 idle threads waited for work (5000 in await_work)'
}

@test "past 20,000 threads, --wall refuses and names the limit" {
	# So many real threads would use up the pids of many machines, so the list of them is made up.
	mkdir task
	background sleep 600
	(cd task && mkdir {5000001..5020000} "$!" && cp "/proc/$!/stat" "$!")
	run -1 unshare -m sh -c "mount --bind task /proc/$!/task && exec pcrecord --wall -p $!"
	assert_contains "$output" 'at most 20000 threads, and the target has 20001'
}
