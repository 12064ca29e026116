#!/usr/bin/env bats
# No work goes missing: brief processes, descendants of an attached process, and many binaries.

load ../../../support/helpers
load ../../../support/lives

setup() {
	enter_sandbox
	need_root
}

teardown() {
	leave_sandbox
}

@test "with privilege, processes that live half a millisecond are sampled, flat or with stacks" {
	build_workload lives lives/lives.c
	for options in "" -g; do
		seconds=$(pcrecord $options -e CPU_CLOCK:1000003 ./lives brief 2000 0.0005)
		assert_spun in_child "$(awk "BEGIN { print $seconds / 4 }")"
		assert_equal "$(samples_in image '[unsampled]')" 0
	done
	pcreport --format=folded | grep -q 'main;.*in_child'
}

@test "a stranger's stack never reaches the rings" {
	named omega stranger
	background ./stranger 60
	# Rings this small would overflow at once with the stranger's samples, and report the loss.
	record -g --cpu-buffer-size=16 sh -c "kill -STOP \$PPID; sleep 0.5; kill -CONT \$PPID"
	assert_absent omega
	run grep 'lost' record.log
	assert_equal "$output" ""
}

@test "without privilege, the time in brief processes is a row under their application" {
	allow_for_a_pause
	build_workload lives lives/lives.c
	named alpha first
	open_to_nobody
	seconds=$(as_nobody pcrecord -e CPU_CLOCK:2000003 \
		sh -c './first 0.5 >/dev/null; ./lives brief 400 0.001' 2>record.log)
	due=$(awk "BEGIN { print $seconds * 500 }")
	# The row also holds what the children spent on starting and ending.
	assert_between "$(samples_in image '[unsampled]' image:"$PWD/lives")" \
		"$(awk "BEGIN { print $due * 0.7 }")" "$(awk "BEGIN { print $due * 1.7 }")"
	assert_between "$(samples_in image '[unsampled]' image:"$PWD/first")" 0 3
	run grep -v "user code only" <(grep warning record.log)
	assert_equal "$output" ""
}

# attach_to_family USER [OPTIONS...]: a shell with a waiting grandchild, and a child to come.
attach_to_family() {
	local as
	read -ra as < <(prefix_for_user "$1")
	rm -f ready go record.log
	background "${as[@]}" sh -c '(./first 0.3 ready go; true) & wait; ./second 0.3; true'
	wait_until test -e ready
	PROFILER=${as[*]} attach "$!" "${@:2}"
	assert_spun alpha 0.3
	assert_spun omega 0.3
}

@test "an attach covers present and future descendants, with or without privilege and stacks" {
	allow_for_a_pause
	named alpha first
	named omega second
	open_to_nobody
	attach_to_family nobody
	attach_to_family nobody --unwind=fp
	attach_to_family root
	attach_to_family root -g
}

@test "with privilege, a descendant is followed into a set-user-ID program" {
	allow_for_a_pause
	named alpha first
	chown nobody first
	chmod u+s first
	record -g sh -c './first 0.3; true'
	assert_spun alpha 0.3
}

@test "an attach to PostgreSQL's postmaster sees a backend that was already running" {
	bin=$(echo /usr/lib/postgresql/*/bin)
	[[ -x $bin/postgres ]] || skip "PostgreSQL is not installed"
	open_to_nobody
	as_nobody "$bin/initdb" --no-sync -A trust -U me data >/dev/null
	read -ra as < <(prefix_for_user nobody)
	background "${as[@]}" "$bin/postgres" -D data -k "$PWD" -p 5432 -h '' 2>server.log
	postmaster=$!
	wait_until "$bin/pg_isready" -q -U me -d postgres -h "$PWD" -p 5432
	background "$bin/psql" -h "$PWD" -U me postgres -c '\! touch ready' \
		-c 'do $$ begin loop perform 1; end loop; end $$'
	wait_until test -e ready
	pcrecord -g -e CPU_CLOCK:1000003 --duration=1s -p "$postmaster" 2>record.log
	kill -INT "$postmaster"
	wait "$postmaster"
	assert_between "$(pcreport --format=folded |
		awk '/PostgresMain;.*plpgsql/ { sum += $NF } END { print sum }')" 20 1200
}

@test "more binaries than descriptors in one second all get their names" {
	named alpha first
	tee copy{1..200} <first >/dev/null
	chmod +x copy*
	(
		ulimit -n 128
		# shellcheck disable=SC2016 # for the inner shell
		record bash -c 'for i in {1..200}; do ./copy$i 0.002; done' >seconds
	)
	assert_spun alpha "$(awk '{ sum += $1 } END { print sum }' seconds)"
	pcreport -l --format=json |
		jq -r '.rows[] | select((.image | test("/copy")) and .samples[0] > 1) | .symbol' >names
	refute_contains "$(<names)" '(no symbols)'
	# The kernel may hold its timer back for as long as twenty of these programs run.
	assert_between "$(grep -cx alpha names)" 170 200
}
