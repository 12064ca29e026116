# Programs that Debian lacks, or has in too old a version. Only the files named NAME.conda.bats may
# use them: `./bootstrap check conda` runs those, and needs micromamba. What is fetched is kept.
# shellcheck shell=bash

TOOL_CACHE=${PCPROF_TOOL_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/pcprof-tests}
# A download that stalls fails its test, and does not hold up the others.
FETCH_SECONDS=300

# fetch_once DIRECTORY COMMAND...: runs the command unless it has filled the directory before.
fetch_once() {
	mkdir -p "$TOOL_CACHE"
	(
		flock 9
		[[ ! -e $1/.complete ]] || exit 0
		rm -rf "$1"
		timeout -k 10 "$FETCH_SECONDS" "${@:2}" </dev/null >&2 9>&- && touch "$1/.complete"
	) 9>"$1.lock"
}

# use_conda SPEC...: puts conda-forge's programs first on PATH, and their prefix in $CONDA_ENV.
use_conda() {
	local name=$*
	need_program micromamba
	export CONDA_ENV=$TOOL_CACHE/conda-${name//[^A-Za-z0-9.]/-}
	fetch_once "$CONDA_ENV" \
		micromamba create -qy -p "$CONDA_ENV" --override-channels -c conda-forge "$@" || return
	PATH=$CONDA_ENV/bin:$PATH
}

# use_npm PACKAGE@VERSION: puts its programs first on PATH, and its directory in $NPM_PACKAGE.
use_npm() {
	local prefix=$TOOL_CACHE/npm-${1//[^A-Za-z0-9.]/-}
	fetch_once "$prefix" npm install --prefix "$prefix" --ignore-scripts --no-audit --no-fund \
		--loglevel=error "$1" || return
	export NPM_PACKAGE=$prefix/node_modules/${1%@*}
	PATH=$prefix/node_modules/.bin:$PATH
}
