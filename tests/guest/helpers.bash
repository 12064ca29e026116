# What every guest test shares. A file boots one guest, in setup_file(), and its tests examine from
# the host what the guest left in $GUEST_DIR.
# shellcheck shell=bash disable=SC2034 # the tests read status, output and stderr

# shellcheck source=tests/support/helpers.bash
source "${BASH_SOURCE[0]%/*}/../support/helpers.bash"

GUEST_RUN=$SOURCE_DIR/tests/guest/guest-run
GUEST_DIR=$BATS_FILE_TMPDIR/guest

# guest_workload ARCH OUTPUT SOURCE [FLAGS...]: compiles tests/workloads/SOURCE as $GUEST_DIR/OUTPUT.
guest_workload() {
	mkdir -p "$GUEST_DIR"
	if [[ $1 == arm64 ]]; then
		WORKLOAD_CC=aarch64-linux-gnu-gcc build_workload "$GUEST_DIR/$2" "${@:3}" \
			--sysroot="$("$GUEST_RUN" sysroot arm64)"
	else
		build_workload "$GUEST_DIR/$2" "${@:3}"
	fi
}

# in_guest ARCH <SCRIPT: runs the bash script as root in $GUEST_DIR, with the programs under test on
# PATH and with the functions of prelude.bash. It stops, and fails, at a command that fails.
in_guest() {
	local build=$BUILD_DIR
	mkdir -p "$GUEST_DIR/bin"
	cat "$SOURCE_DIR/tests/guest/prelude.bash" - >"$GUEST_DIR/script"
	if [[ $1 == arm64 ]]; then
		build=$BUILD_DIR/arm64
		"$SOURCE_DIR/tests/variant" arm64 3>&- || return
	fi
	copy_programs "$build" "$GUEST_DIR/bin"
	"$GUEST_RUN" "$1" "$GUEST_DIR" bash ./script 3>&-
}

# Lets the host's tools read the guest's sessions. Call it from setup().
enter_guest_results() {
	export PCPROF_DIR=$GUEST_DIR/home
	cd "$GUEST_DIR" || return
}

# recall NAME: sets status, output and stderr, as `run --separate-stderr` does, from `step NAME`.
recall() {
	status=$(<"$GUEST_DIR/$1.status")
	output=$(<"$GUEST_DIR/$1.out")
	stderr=$(<"$GUEST_DIR/$1.err")
}
