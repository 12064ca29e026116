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
