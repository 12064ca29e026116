# What the tests of an installed pcprof share. `make check-ship` names the tarball.
# shellcheck shell=bash

# shellcheck source=tests/support/helpers.bash
source "${BASH_SOURCE[0]%/*}/../support/helpers.bash"

# Only what the test installs may be found.
PATH=${PATH//"$BUILD_DIR:"/}

unpack_tarball() {
	mkdir "$1"
	tar -C "$1" --strip-components=1 -xf "${PCPROF_TARBALL:?run make check-ship}"
}

# assert_main_job_runs BIN-DIRECTORY: profiles a compilation with the programs that are there.
assert_main_job_runs() {
	PATH=$1:$PATH
	assert_equal "$(command -v pcontrol)" "$1/pcontrol"
	pcontrol --setup --separate=library
	pcontrol --start
	g++ -O2 -DTYPES=2 -c "$WORKLOADS/big.cc"
	pcontrol --shutdown
	assert_contains "$(pcreport)" cc1plus
	assert_at_least "$(samples_in image cc1plus)" 100
	assert_contains "$(pcreport -l cc1plus)" ggc_
	assert_contains "$(pcreport --format=html)" '</html>'
	assert_further_questions_are_answered
}

# on_terminal TEXT COMMAND...: quits a full-screen program once it has drawn TEXT.
on_terminal() {
	python3 -c 'import os, pty, signal, sys
pid, terminal = pty.fork()
if not pid:
    os.execvpe(sys.argv[2], sys.argv[2:], dict(os.environ, TERM="xterm", LINES="24", COLUMNS="80"))
signal.alarm(60)
seen = b""
while sys.argv[1].encode() not in seen:
    seen += os.read(terminal, 4096)
os.write(terminal, b"q")
try:
    while os.read(terminal, 4096):
        pass
except OSError:
    pass
sys.exit(os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]))' "$@"
}

# These commands run other programs of ours, which they must find where they were installed.
assert_further_questions_are_answered() {
	build_workload spinner lives/named.c -DNAME=alpha
	pcrecord --wall -e CPU_CLOCK -o waits.db sh -c './spinner 0.1; sleep 0.1'
	assert_contains "$(pcreport --by=state waits.db)" sleeping
	assert_contains "$(pcreport --by=command waits.db)" spinner
	assert_contains "$(pcreport -l '{' waits.db '}' '{' waits.db '}')" Basis:
	# shellcheck disable=SC2016 # for the command
	pcrecord -o node.db sh -c 'preload=${NODE_OPTIONS%% *}; ls "${preload#*=}" "$(dirname "${preload#*=}")/pcprof-node.so"'
	on_terminal alpha pcreport --tui waits.db
	on_terminal alpha pctop -e CPU_CLOCK ./spinner 30
}

# assert_commands_documented PREFIX: each has its man page and its completion there.
assert_commands_documented() {
	local name
	for name in pcontrol pcprofd pcrecord pcreport pcannotate pcarchive pchelp pccount pcimport \
		pcfleet pctop; do
		compgen -G "$1/share/man/man[18]/$name.[18]*" || complain "no man page for $name"
		[[ -r $1/share/bash-completion/completions/$name ]] || complain "no completion for $name"
	done
}

# assert_libpc_links: a program builds with what pkg-config says, shared and static, and counts.
assert_libpc_links() {
	local flags
	read -ra flags < <(pkg-config --cflags --libs pcprof)
	build_workload shared paths/counted.c "${flags[@]}"
	assert_contains "$(LD_LIBRARY_PATH=$(pkg-config --variable=libdir pcprof) ./shared pin=0 size=7 dump)" " 7b("
	read -ra flags < <(pkg-config --cflags --libs --static pcprof)
	build_workload static paths/counted.c -static "${flags[@]}"
	assert_contains "$(./static pin=0 size=7 dump)" " 7b("
}
