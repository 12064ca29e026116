#!/usr/bin/env bats
# Samples reach the right program and library as processes load, fork, exec and exit.

load ../../support/helpers
load ../../support/lives

setup_file() {
	cd "$BATS_FILE_TMPDIR" || return
	build_workload lives lives/lives.c
	named alpha first
	named omega second
	named alpha a.so -shared
	named omega b.so -shared
}

setup() {
	enter_sandbox
	cp "$BATS_FILE_TMPDIR"/{lives,first,second,a.so,b.so} .
}

teardown() {
	leave_sandbox
}

@test "two libraries that take turns at one address keep their own samples" {
	record ./lives plugins ./a.so ./b.so >truth
	read -r share reuses <truth
	assert_between "$reuses" 50 60
	local alpha omega
	alpha=$(samples_in symbol alpha lib-image:"$PWD/a.so")
	omega=$(samples_in symbol omega lib-image:"$PWD/b.so")
	assert_share "$alpha" $((alpha + omega)) "$share"
	assert_equal "$(samples_in image '[unknown]' mode:user)" 0
}

@test "a fork keeps its parent's maps, an exec replaces them, and a rename does neither" {
	record ./lives family ./first
	assert_spun in_child 0.2 image:"$PWD/lives"
	assert_spun alpha 0.2 image:"$PWD/first"
	assert_spun renamed 0.2 image:"$PWD/lives"
}

@test "samples that are read after an exec stay with the program before it" {
	background pcrecord -e "$FAST" --cpu-buffer-size=65536 \
		sh -c "kill -STOP \$PPID; exec ./lives moved ./second 0.2 ready go" 2>record.log
	recorder=$!
	wait_until test -e ready
	kill -CONT "$recorder"
	wait_until pcreport image:"$PWD/lives" &>/dev/null
	touch go
	wait "$recorder"
	assert_spun in_child 0.2 image:"$PWD/lives"
	assert_spun omega 0.2 image:"$PWD/second"
}

@test "two programs that have one pid in turn are told apart" {
	need_root
	unshare -pf --mount-proc pcrecord -e "$FAST" ./lives reuse ./first ./second
	assert_spun alpha 0.2 image:"$PWD/first" tgid:777
	assert_spun omega 0.2 image:"$PWD/second" tgid:777
}

@test "a process whose first thread has exited is attached with its maps" {
	background ./lives leaderless ready go
	wait_until test -e ready
	attach "$!"
	assert_spun in_worker 0.3 image:"$PWD/lives"
}

@test "a program that is run from memory has its names" {
	linger_until_named alpha
	record ./lives memfd ./first
	assert_spun alpha 0.4
}

@test "a program that was deleted and replaced before the attach keeps its own names" {
	linger_until_named alpha
	background ./first 0.3 ready go
	wait_until test -e ready
	rm first
	cp second first
	attach "$!"
	assert_spun alpha 0.3
	assert_absent omega
}

@test "names outlive the binary" {
	record ./first 0.2
	cp second first
	assert_spun alpha 0.2
	rm first
	assert_spun alpha 0.2
}
