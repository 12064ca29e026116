# What the scripts that build and run the tests share.
# shellcheck shell=bash

SOURCE_DIR=$(realpath "${BASH_SOURCE[0]%/*}/..")
BUILD_DIR=${PCPROF_BUILD:-$SOURCE_DIR/build}
JOBS=${PCPROF_JOBS:-$(nproc)}
export PCPROF_BUILD=$BUILD_DIR

# These scripts run make in other directories; the options of a make above them do not apply.
unset MAKEFLAGS MAKELEVEL MFLAGS

wait_for_fewer_jobs_than() {
	while (($(jobs -rp | wc -l) >= $1)); do
		wait -n || true
	done
}

# start_job COMMAND...: runs it in the background once a CPU is free.
start_job() {
	wait_for_fewer_jobs_than "$JOBS"
	"$@" &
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
