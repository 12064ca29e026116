#!/usr/bin/env bats
# Bash completion, called as readline calls it.

load ../support/helpers

setup() {
	enter_sandbox
	# shellcheck source=completion/pcprof
	source "$SOURCE_DIR/completion/pcprof"
}

# offers LINE: what the tab key offers at the end of LINE.
offers() (
	set +e
	COMP_LINE=$1 COMP_POINT=${#1} COMP_WORDBREAKS=$' \t\n"\'><=;|&(:'
	_pcprof "${1%% *}"
	echo "${COMPREPLY[*]}"
)

@test "every command completes its options" {
	for name in $(built_commands); do
		complete -p "$name"
		assert_equal "$(offers "$name --versi")" --version
	done
	assert_equal "$(offers 'pcreport -l --thresh')" --threshold=
}

@test "values complete after an equals sign, a space, a letter or a comma" {
	assert_equal "$(offers 'pcreport --format=c')" 'callgrind csv'
	assert_equal "$(offers 'pcreport --format fo')" folded
	assert_equal "$(offers 'pcontrol -p li')" library
	assert_equal "$(offers 'pcreport --by=state,thr')" state,thread
	assert_equal "$(offers 'pcreport state:sl')" sleeping
	assert_equal "$(offers 'pcontrol --separate=kernel,th')" kernel,thread
}

@test "events come from pchelp, in any case" {
	assert_contains "$(offers 'pcrecord -e cpu_clo')" CPU_CLOCK
	assert_contains "$(offers 'pcreport event:CPU_CLO')" CPU_CLOCK
}

@test "tracepoints complete, first by their subsystem" {
	need_root
	need_tracefs
	assert_equal "$(offers 'pcrecord -g -e sysca')" syscalls:
	assert_equal "$(offers 'pcrecord -e cs,syscalls:sys_enter_writ')" 'sys_enter_write sys_enter_writev'
	assert_equal "$(offers 'pccount --events=sched:sched_swit')" sched_switch
}

@test "tags and session names complete, and a name is never run" {
	mkdir -p "$PCPROF_DIR/samples" other/samples
	# shellcheck disable=SC2016 # the name is meant literally
	touch "$PCPROF_DIR"/samples/{before.db,before.db-wal,'$(touch oops).db'} other/samples/beta.db
	assert_equal "$(offers 'pcreport -l sin')" since:
	assert_equal "$(offers 'pcreport session:b')" before
	assert_equal "$(offers 'pcreport --session-dir=other session:b')" beta
	assert_contains "$(offers 'pcreport session:')" '\$\(touch\ oops\)'
	[[ ! -e oops ]]
}

@test "file names are left to the shell" {
	assert_equal "$(offers 'pcontrol --vmlinux=/bo')" ''
	assert_equal "$(offers 'pcreport -o s')" ''
}
