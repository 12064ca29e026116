#!/usr/bin/env bats
# The daemon under a real systemd with its hardened unit, and while the wall clock is stepped.

load helpers

setup_file() {
	[[ -x /usr/lib/systemd/systemd ]] || skip 'needs systemd'
	guest_workload amd64 on_demand on_demand.c
	mkdir "$GUEST_DIR/units"
	cd "$GUEST_DIR" || return
	sed "s|@bindir@|$GUEST_DIR/bin|" "$SOURCE_DIR/daemon/pcprofd/pcprofd.service.in" >units/pcprofd.service
	echo '[Unit]' | tee units/{sysinit,basic}.target >/dev/null
	cat >units/scenario.service <<-END
		[Unit]
		Wants=pcprofd.service
		After=pcprofd.service
		SuccessAction=exit-force
		FailureAction=exit-force
		[Service]
		WorkingDirectory=$GUEST_DIR
		Environment=PATH=$GUEST_DIR/bin:/usr/bin
		ExecStart=/usr/bin/bash scenario
		StandardError=file:$GUEST_DIR/scenario.err
	END
	cat "$SOURCE_DIR/tests/guest/prelude.bash" - >scenario <<-'END'
		burn() {
			echo 0.3 | setpriv --reuid=65534 ./on_demand >>truth
		}
		step status pcontrol --status
		burn
		date -s '-2 days'
		burn
		step dump pcontrol --dump
		date -s '+30 days'
		burn
		pid=$(</var/lib/pcprof/lock)
		kill -TERM "$pid"
		while [[ -e /proc/$pid ]]; do sleep 0.1; done
	END
	# With instruction counting, a busy host costs the guest no timer ticks. A period that divides
	# the scheduler's tick would keep in step with it, and gain or lose a fifth of the samples.
	GUEST_ICOUNT=shift=3 GUEST_SMP=1 in_guest amd64 <<'SCRIPT'
pcontrol --event=CPU_CLOCK:1730003 --callgraph=8 --group=nogroup --locks --lock-sample=1,0,1
container=test SYSTEMD_UNIT_PATH=$PWD/units timeout -s KILL 100 \
	unshare --pid --fork --mount-proc --kill-child /usr/lib/systemd/systemd --unit=scenario.service || true
SCRIPT
}

setup() {
	enter_guest_results
}

@test "the unit is ready once it samples, and its hardening costs no feature" {
	recall status
	assert_contains "$output" 'Daemon running'
	assert_contains "$(pcreport --format=folded "$GUEST_DIR/on_demand")" ';main;work'
	assert_at_least "$(pcreport -l --format=json vmlinux | jq '.rows | length')" 10
	run -1 grep -E 'warning|error' "$PCPROF_DIR/samples/pcprofd.log"
}

@test "SIGTERM ends the run cleanly" {
	assert_contains "$(<"$PCPROF_DIR/samples/pcprofd.log")" 'shut down'
	refute_contains "$(pcreport 2>&1 >/dev/null)" clean
}

@test "a clock step loses no samples, and holds up no dump" {
	recall dump
	assert_equal "$status" 0
	due=$(awk '{ sum += $1 } END { printf "%d", sum / 1730 }' truth)
	assert_between "$(samples_in image on_demand)" $((due * 8 / 10)) $((due * 11 / 10))
}

@test "a program that starts just after a clock step has its names" {
	refute_contains "$(pcreport -l on_demand)" '(no symbols)'
}

@test "after a clock step the timeline holds every sample, in intervals that run forwards" {
	pcreport --timeline --format=json >timeline
	jq -e 'all(.rows[]; .start <= .end)' timeline
	assert_equal "$(jq '[.rows[].samples[0]] | add' timeline)" \
		"$(pcreport --format=json | jq '.events[0].samples')"
}
