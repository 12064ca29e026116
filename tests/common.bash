# What the scripts that build and run the tests share.
# shellcheck shell=bash

SOURCE_DIR=$(realpath "${BASH_SOURCE[0]%/*}/..")
BUILD_DIR=${PCPROF_BUILD:-$SOURCE_DIR/build}
JOBS=${PCPROF_JOBS:-$(nproc)}
export PCPROF_BUILD=$BUILD_DIR

# These scripts run make in other directories; the options of a make above them do not apply.
unset MAKEFLAGS MAKELEVEL MFLAGS

# start_job COMMAND...: runs it in the background once fewer than $JOBS others are running.
start_job() {
	while (($(jobs -rp | wc -l) >= JOBS)); do
		wait -n || true
	done
	# Without the trap, a background job and all that it starts would ignore Ctrl-C.
	(
		trap 'exit 130' INT
		"$@"
	) &
}

# summarize TAP-FILE...: prints the totals, and fails if a test did.
summarize() {
	awk '/^not ok/ { failed++ }
		/^ok/ { if (tolower($0) ~ /# skip/) skipped++; else passed++ }
		END {
			printf "%d passed, %d failed, %d skipped\n", passed, failed, skipped
			exit failed > 0
		}' "$@" /dev/null
}
