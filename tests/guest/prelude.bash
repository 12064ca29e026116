# The start of every script that in_guest runs.
# shellcheck shell=bash
set -eu
GUEST_DIR=$PWD
PATH=$GUEST_DIR/bin:$PATH

# step NAME COMMAND...: runs it, and keeps its output and status, good or bad, for `recall NAME`.
step() {
	local status=0
	"${@:2}" >"$GUEST_DIR/$1.out" 2>"$GUEST_DIR/$1.err" || status=$?
	echo "$status" >"$GUEST_DIR/$1.status"
}

# The guest uses the default home, which is in its memory.
hand_over_home() {
	mkdir -p "$GUEST_DIR/home"
	[[ -d /var/lib/pcprof ]] || return 0
	tar -C /var/lib/pcprof -c . 2>/dev/null | tar -C "$GUEST_DIR/home" -x --no-same-owner
}

trap hand_over_home EXIT
trap 'echo "failed in the guest: $BASH_COMMAND" >&2' ERR
