#!/usr/bin/env bats
# Brief processes, crowds of threads, containers, and binaries that change under the profiler.

load ../../support/helpers
load ../../support/lives

setup() {
	enter_sandbox
}

teardown() {
	leave_sandbox
}

@test "hundreds of short programs all get their names" {
	named alpha first
	seconds=$(record bash -c 'for _ in {1..400}; do ./first 0.005; done' | awk '{ sum += $1 } END { print sum }')
	assert_spun alpha "$seconds" image:"$PWD/first"
	assert_between "$(samples_in image '[unknown]' mode:user)" 0 4
}

@test "every thread is sampled once when more start during the attach" {
	build_workload lives lives/lives.c
	need_root
	open_to_nobody
	# An ordinary user's events follow tasks, so there each thread has to be found.
	for user in nobody root; do
		read -ra as < <(prefix_for_user $user)
		rm -f ready go record.log
		background "${as[@]}" ./lives crowd ready go >truth
		wait_until test -e ready
		PROFILER=${as[*]} attach "$!"
		read -r workers newcomers <truth
		assert_spun in_worker "$workers"
		assert_spun in_newcomer "$newcomers"
	done
}

@test "two builds that have one path in turn never share names" {
	for build_id in sha1 none; do
		named alpha first -Wl,--build-id=$build_id
		named omega second -Wl,--build-id=$build_id
		# The first build is replaced only once its names are in the session.
		rm -rf go pcprof_data
		background record bash -c 'cp first program; ./program 0.3
			until [ -e go ]; do sleep 0.01; done; cp second program; ./program 0.9'
		wait_until assert_spun alpha 0.3 2>/dev/null
		touch go
		wait "$!"
		assert_spun alpha 0.3
		assert_spun omega 0.9
	done
}

@test "a binary that is overwritten before it can be read never lends its successor's names" {
	for build_id in sha1 none; do
		named alpha first -Wl,--build-id=$build_id
		named omega second -Wl,--build-id=$build_id
		cp first program
		background pcrecord -e "$FAST" bash -c 'until [ -e go ]; do sleep 0.01; done
			./program 0.1; sleep 0.02; cp second program; touch over' 2>record.log
		recorder=$!
		wait_until grep -q 'Profiler started' record.log
		kill -STOP "$recorder"
		touch go
		wait_until test -e over
		kill -CONT "$recorder"
		wait "$recorder"
		rm go over
		assert_spun '(no symbols)' 0.1 lib-image:"$PWD/program"
		assert_absent omega
	done
}

@test "a container's binary is named from the container, not from the host's file of that path" {
	need_root
	for build_id in sha1 none; do
		named alpha program -Wl,--build-id=$build_id
		named omega inside -Wl,--build-id=$build_id
		linger_until_named omega
		record unshare -mpf --mount-proc bash -c 'mount --bind inside program; ./program 0.5; true'
		assert_spun omega 0.5
		assert_absent alpha
	done
}

@test "brief programs in a chroot are named through their parent" {
	need_root
	mkdir root
	named omega root/brief -static
	build_workload root/lives lives/lives.c -static 2>/dev/null
	record chroot root /lives family /brief
	assert_spun omega 0.2
	assert_spun in_child 0.2
}

@test "an ordinary user's deleted program keeps its names" {
	need_root
	named alpha first
	open_to_nobody
	linger_until_named alpha
	as_nobody pcrecord -e "$FAST" bash -c 'cp first gone; ./gone 0.5 ready go &
		until [ -e ready ]; do sleep 0.01; done; rm gone; touch go; wait'
	assert_spun alpha 0.5
}

@test "the default rate does not lock onto work that repeats every millisecond" {
	build_workload periodic lives/periodic.c
	share=$(pcrecord -e default ./periodic)
	bursts=$(samples_in symbol in_burst)
	assert_share "$bursts" $((bursts + $(samples_in symbol between_bursts))) "$share"
}

@test "a cgroup's processes are sampled, and no others" {
	need_root
	hierarchy=$(findmnt -nt cgroup2 -o TARGET | head -n 1)
	group=$hierarchy/pcprof-test-$$
	mkdir "$group" || skip "cannot create a cgroup"
	named alpha first
	named omega second
	background pcrecord -e "$FAST" --cgroup="${group#"$hierarchy"}" 2>record.log
	recorder=$!
	wait_until grep -qE 'Profiler started|error' record.log
	./second 0.2
	bash -c 'echo $$ >"$1/cgroup.procs"; exec ./first 0.4' - "$group"
	kill -INT "$recorder" || true
	wait "$recorder" || true
	rmdir "$group"
	if grep -q CONFIG_CGROUP_PERF record.log; then skip "this kernel cannot sample cgroups"; fi
	assert_spun alpha 0.4
	assert_absent omega
}

@test "files are parsed by a process that is not root, and killing it costs nothing" {
	need_root
	named alpha first
	named omega second
	background pcrecord -e "$FAST" bash -c './first 0.3; ./second 0.3 ready go' 2>record.log
	recorder=$!
	wait_until test -e ready
	wait_until assert_spun alpha 0.3 2>/dev/null
	for pid in $(pgrep -P "$recorder" pcprof-insp); do
		assert_equal "$(awk '/^(Uid|CapEff|NoNewPrivs):/ { printf "%s ", $2 }' "/proc/$pid/status")" \
			"65534 0000000000000000 1 "
		kill -KILL "$pid"
	done
	touch go
	wait "$recorder"
	assert_spun alpha 0.3
	assert_spun omega 0.3
}

@test "a reader that stalls costs names, not samples" {
	named alpha first
	named omega second
	# The second program starts only after the stall, so that there is a question left to ask.
	background pcrecord -e "$FAST" bash -c './first 0.1; ./first 0 ready go; ./second 0.5' 2>record.log
	recorder=$!
	wait_until test -e ready
	wait_until assert_spun alpha 0.1 2>/dev/null
	kill -STOP "$(pgrep -o -P "$recorder" pcprof-insp)"
	touch go
	wait "$recorder"
	assert_between "$(samples_in image second)" 1200 2800
	assert_spun alpha 0.1
	assert_contains "$(<record.log)" "took too long"
}

# The command stops the recorder and fills every ring, so the child's fork and exec go unreported.
record_unreported_child() {
	cat >script <<'SCRIPT'
kill -STOP $PPID
for cpu in $(seq 0 $(($(nproc --all) - 1))); do taskset -c "$cpu" ./filler 0.05 || true; done
./child 0.5 ready go >seconds &
until [ -e ready ]; do sleep 0.01; done
kill -CONT $PPID
# Lost children are looked for once a slice, and nothing shows when this one has been found.
sleep 1.5
touch go
wait
SCRIPT
	named filling filler
	named unreported child
	"$@" pcrecord -e "$FAST" --cpu-buffer-size=64 sh script 2>record.log
	grep -q 'samples were lost' record.log
	# Rings this small go on overflowing on a busy machine.
	assert_between "$(samples_in symbol unreported 2>/dev/null)" 200 2800
}

@test "a child whose fork record was lost is followed all the same" {
	record_unreported_child env
}

@test "so is an ordinary user's" {
	need_root
	open_to_nobody
	record_unreported_child as_nobody
}
