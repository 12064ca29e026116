# What the tests of the formats for compilers share.
# shellcheck shell=bash

# shellcheck disable=SC2034 # the tests use it
PROFILING_FLAGS=(-gline-tables-only -fdebug-info-for-profiling)

# compile OUTPUT [FLAGS...]: without flags, it has no debug information.
compile() {
	clang -O2 -D_GNU_SOURCE -I"$SOURCE_DIR" -o "$1" "$WORKLOADS/training.c" "${@:2}"
}

# train [PCRECORD OPTIONS...] PROGRAM: about 3,000 samples.
train() {
	pcrecord -e CPU_CLOCK:100000 "$@" 0.3
}

need_decoder() {
	[[ $(uname -m) == aarch64 ]] || need_zydis
}

# The workload's functions, in the order of their addresses.
layout_of() {
	nm -n "$1" | awk '$3 ~ /^(hot|warm|never)$/ { print $3 }' | xargs
}
