#!/usr/bin/env bats
# Code paths: pairing, scopes, and who may hand counters to whom.
# shellcheck disable=SC2154,SC2016 # bats sets stderr; inner shells expand their own variables
load ../../../support/helpers
load ../../../support/paths

setup_file() {
	cd "$BATS_FILE_TMPDIR" || return
	build_with_libpc counted counted.c -DWITH_USDT "$LIBPC_DIR/libpc.a"
	build_with_libpc impostor impostor.c "$LIBPC_DIR/libpc.a"
}

setup() {
	enter_sandbox
	cp "$BATS_FILE_TMPDIR"/{counted,impostor} .
}

teardown() {
	leave_sandbox
	[[ -z ${CGROUP:-} ]] || wait_until rmdir "$CGROUP"
}

MARKERS=begin=usdt:./counted:test:begin,end=usdt:./counted:test:end

# Sets ISOLATED to a command prefix that enters a new network namespace, with addresses of its own.
isolate() {
	unshare -n true || skip "needs network namespaces"
	background unshare -n sh -c 'touch isolated; exec sleep 600'
	ISOLATED=(nsenter -n -t "$!")
	wait_until test -e isolated
}

NOBODY=(setpriv --reuid=65534 --regid=65534 --clear-groups)

need_unprivileged_recording() {
	need_root
	need_unprivileged_events
	open_to_nobody
}

@test "recursion pairs each return with its own call" {
	need_path_probes
	local start elapsed
	start=$(date +%s%N)
	pcrecord --path=./counted:recurse,bytes=arg1 --path="marked,$MARKERS,bytes=ret" ./counted recurse=20
	elapsed=$(($(date +%s%N) - start))
	for name in recurse marked; do
		assert_equal "$(path_figure $name '"\(.count) \(.discarded) \(.bytes)"')" "20 0 210"
		assert_between "$(path_figure $name '.max_ns - .min_ns')" 38e6 "$elapsed"
		assert_between "$(path_figure $name .total_ns)" 420e6 "$(path_figure $name '20 * .max_ns - 380e6')"
	done
}

@test "deep recursion is timed at every level, and a pass that never ends is counted" {
	need_path_probes
	pcrecord --path=./counted:recurse --path=./counted:main ./counted recurse=100 exit
	assert_equal "$(path_figure recurse '"\(.count) \(.discarded)"')" "100 0"
	assert_equal "$(path_figure main '"\(.count) \(.discarded)"')" "0 1"
}

@test "probes lose nothing between eight threads and several harvests, and count no bystander" {
	need_path_probes
	background ./counted pause=go work=77 pause=never >said
	until_paused go
	pcrecord --path=./counted:work,bytes=arg1 --path="marked,$MARKERS" \
		sh -c 'touch go; ./counted threads=10000; true'
	assert_equal "$(path_figure work 'select(.source == "uprobe") | "\(.count) \(.bytes)"')" "80000 8000000"
	assert_equal "$(path_figure work 'select(.source == "libpc") | .count + .discarded')" 80000
	assert_equal "$(path_figure marked '"\(.count) \(.discarded)"')" "80000 0"
}

@test "tracepoints time a system call, with its argument or its result" {
	need_path_probes
	[[ -d /sys/kernel/tracing/events/syscalls ]] || skip "needs system-call tracepoints"
	local write=begin=tp:syscalls:sys_enter_write,end=tp:syscalls:sys_exit_write
	pcrecord --path="asked,$write,bytes=arg3" --path="done,$write,bytes=ret" \
		sh -c 'dd if=/dev/zero of=/dev/null bs=512 count=300 status=none
			dd if=/dev/zero of=/dev/full bs=7 count=1 2>&-; true'
	assert_equal "$(path_figure "done" '"\(.count_with_bytes) \(.bytes) \(.source)"')" "300 153600 tracepoint"
	assert_between "$(path_figure asked .bytes)" 153607 154000
	assert_between "$(path_figure "done" .probe_cost_ns)" 10 2e4
	run -1 pcrecord --path=x,begin=tp:no:such,end=tp:no:other true
	assert_contains "$output" "no tracepoint no:such"
}

@test "a 32-bit program's function is timed, and its arguments are not guessed at" {
	need_path_probes
	build_workload narrow paths/counted.c "$LIBPC_HEADERS" -DPC_DISABLE -m32 && ./narrow ||
		skip "cannot run 32-bit programs"
	pcrecord --path=./narrow:work,bytes=ret ./narrow work=5
	assert_equal "$(path_figure work '"\(.count) \(.discarded) \(.bytes)"')" "5 0 30"
	run -1 pcrecord --path=./narrow:work,bytes=arg1 ./narrow work=5
	assert_contains "$output" "use bytes=ret"
}

@test "a Go program is refused" {
	need_path_probes
	need_program go
	GOCACHE=${GOCACHE:-$BATS_RUN_TMPDIR/go} go build -o program "$WORKLOADS/names/language.go"
	run -1 pcrecord --path=./program:main.main ./program
	assert_contains "$output" "is a Go program"
}

@test "a paused daemon counts nothing, and finds a rebuilt function when it resumes" {
	need_path_probes
	mkfifo go1 go2 go3
	background sh -c 'for i in 1 2 3; do read -r _ <go$i; ./counted work=${i}0; touch done$i; done'
	pcontrol --start --pid=$! --path=./counted:work
	echo >go1 && wait_until test -e done1
	pcontrol --stop
	echo >go2 && wait_until test -e done2
	build_with_libpc counted counted.c -O0 "$LIBPC_DIR/libpc.a"
	pcontrol --start
	echo >go3 && wait_until test -e done3
	pcontrol --shutdown
	assert_equal "$(path_figure work '.count + .discarded' | xargs)" "40 40"
}

@test "stored paths work from another directory, with only the capabilities of the systemd unit" {
	need_path_probes
	local capabilities
	capabilities=$(sed -n 's/^CapabilityBoundingSet=//p' "$BUILD_DIR/pcprofd.service" | xargs |
		sed 's/CAP_/+/g; s/ /,/g' | tr '[:upper:]' '[:lower:]')
	mkfifo go
	background sh -c 'read -r _ <go; ./counted pin=0 work=30; touch done'
	pcontrol --setup --pid=$! --path=./counted:work,bytes=arg1 \
		--path=marked,begin=usdt:./counted:test:begin,end=usdt:./counted:test:end
	env -C / setpriv --no-new-privs --bounding-set="-all,$capabilities" pcontrol --start
	echo >go && wait_until test -e 'done'
	assert_equal "$(passes_in marked <"$PCPROF_DIR/perf/all")" 30
	pcontrol --shutdown
	assert_equal "$(path_figure work '"\(.count) \(.bytes)"' | xargs)" "30 465 30 465"
}

@test "two collectors that attach later each get exact figures, with descriptors closed too" {
	need_root
	background ./counted pin=0 size=9999 close pause=1 work=10 pause=2 size=3 >said
	local program=$!
	until_paused 1
	pcontrol --start --pid=$program
	touch 1 && until_paused 2
	background pcrecord -d second -p $program 2>messages
	wait_until grep -q "Profiler started" messages
	touch 2
	wait $!
	pcontrol --shutdown
	local figures='"\(.count) \(.min_bytes) \(.max_bytes)"'
	assert_equal "$(path_figure work "$figures" --session-dir="$PCPROF_DIR")" "11 1 10"
	assert_equal "$(path_figure work "$figures" --session-dir=second)" "1 3 3"
}

@test "a user records a command, and attaches to a process, without privilege" {
	need_unprivileged_recording
	as_nobody pcrecord ./counted work=12
	assert_equal "$(path_figure work '.count + .discarded')" 12
	background "${NOBODY[@]}" ./counted work=5 pause=1 work=7 >said
	local program=$!
	until_paused 1
	background "${NOBODY[@]}" ../bin/pcrecord -p $program 2>messages
	wait_until grep -q "Profiler started" messages
	touch 1
	wait $!
	assert_equal "$(path_figure work '.count + .discarded')" 7
}

@test "a program in another network namespace is found through procfs" {
	need_root
	isolate
	background pcrecord "${ISOLATED[@]}" ./counted work=9 pause=1 >said
	found() { [[ $(path_figure work '.count + .discarded' 2>/dev/null) == 9 ]]; }
	wait_until found
	touch 1
	wait $!
}

@test "a cgroup's programs are collected, however brief, and no others" {
	need_root
	CGROUP=$(findmnt -nt cgroup2 -o TARGET | head -1)/pcprof-test-$BASHPID
	mkdir "$CGROUP" || { CGROUP= && skip "needs to make a cgroup"; }
	pcontrol --start --cgroup="$CGROUP"
	sh -c 'echo $$ >"$0/cgroup.procs"; exec ./counted work=4 threads=100000' "$CGROUP"
	background sh -c 'echo $$ >"$0/cgroup.procs"; ./counted work=3; touch ran; exec sleep 600' "$CGROUP"
	wait_until test -e ran
	./counted work=100
	pcontrol --shutdown
	assert_equal "$(path_figure work '.count + .discarded')" 800007
}

@test "a plug-in with its own copy of libpc is collected, and safe to unload" {
	build_with_libpc plugin.so plugin.c -shared -fPIC "$LIBPC_DIR/libpc.a"
	# The unloaded copy's few allocations are out of the leak checker's sight.
	ASAN_OPTIONS=detect_leaks=0 pcrecord ./counted work=2 plugin=./plugin.so plugin=./plugin.so fork work=1 exit
	assert_equal "$(path_figure work '.count + .discarded') $(path_figure plugin '.count + .discarded')" "5 2"
}

@test "a stranger who listens at root's address gets nothing" {
	need_unprivileged_recording
	isolate
	background "${ISOLATED[@]}" "${NOBODY[@]}" ./impostor listen 0 >stranger
	background "${ISOLATED[@]}" ./impostor listen 0 >root
	wait_until grep -q listening stranger
	wait_until grep -q listening root
	"${ISOLATED[@]}" ./counted work=1
	wait_until grep -q region root
	wait_until grep -q nothing stranger
	refute_contains "$(<stranger)" region
}

@test "one user's program cannot feed another user's recording" {
	need_unprivileged_recording
	isolate
	"${ISOLATED[@]}" "${NOBODY[@]}" ../bin/pcrecord ./impostor offer 65534
	assert_equal "$(path_figure forged .count)" 1
	background "${ISOLATED[@]}" "${NOBODY[@]}" ../bin/pcrecord ./counted work=1 pause=1 >said
	until_paused 1
	"${ISOLATED[@]}" setpriv --reuid=65533 ./impostor offer 65534
	touch 1
	wait $!
	assert_equal "$(pcreport --paths --format=json | jq -r '.rows[].name')" work
}

@test "a later libpc's additions are passed over, and a later version is named" {
	need_root
	isolate
	"${ISOLATED[@]}" pcrecord ./impostor grown 0
	assert_equal "$(path_figure forged '"\(.count) \(.total_ns)"')" "1 5"
	run -0 "${ISOLATED[@]}" pcrecord ./impostor newer 0
	assert_contains "$output" "of a newer libpc"
}

@test "the daemon's files follow no planted link, and a group may read but not reset them" {
	need_root
	open_to_nobody
	mkdir -p "$PCPROF_DIR" elsewhere
	ln -s "$PWD/elsewhere" "$PCPROF_DIR/perf"
	background ./counted pause=1 work=2 pause=2 >said
	until_paused 1
	pcontrol --start --pid=$! --group="$(id -gn 65534)"
	pcontrol --shutdown
	assert_equal "$(ls -A elsewhere)" ""
	assert_contains "$(cat "$PCPROF_DIR"/{,samples/}pcprofd.log 2>/dev/null)" "perf is a link"

	rm "$PCPROF_DIR/perf" && mkdir "$PCPROF_DIR/perf" && echo precious >victim
	for name in all reset .new; do ln -s "$PWD/victim" "$PCPROF_DIR/perf/$name"; done
	pcontrol --start
	touch 1 && until_paused 2
	run ! as_nobody tee "$PCPROF_DIR/perf/reset" </dev/null
	run ! setpriv --reuid=65533 --regid=65533 --clear-groups cat "$PCPROF_DIR/perf/all"
	assert_equal "$(as_nobody cat "$PCPROF_DIR/perf/all" | passes_in work)" 2
	assert_equal "$(<victim)" precious
}
