# What the tests of an installed pcprof share. `make check-ship` names the tarball.
# shellcheck shell=bash

# shellcheck source=tests/cli/helpers.bash
source "${BASH_SOURCE[0]%/*}/../cli/helpers.bash"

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
	assert_between "$(samples_in image cc1plus)" 100 1e9
	assert_contains "$(pcreport -l cc1plus)" ggc_
	assert_contains "$(pcreport --format=html)" '</html>'
}

# assert_commands_documented PREFIX: each has its man page and its completion there.
assert_commands_documented() {
	local name
	for name in pcontrol pcprofd pcrecord pcreport pcannotate pcarchive pchelp pccount pcimport; do
		compgen -G "$1/share/man/man[18]/$name.[18]*" || complain "no man page for $name"
		[[ -r $1/share/bash-completion/completions/$name ]] || complain "no completion for $name"
	done
}
