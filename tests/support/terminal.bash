# A real terminal, tmux, and assertions on what its screen shows.
# shellcheck shell=bash

load "${BASH_SOURCE[0]%/*}/report"

terminal() {
	tmux -u -S "$BATS_TEST_TMPDIR/tmux" -f /dev/null "$@"
}

# open_terminal COMMAND: runs the shell command at 80x24, and then shows its exit status.
open_terminal() {
	need_program tmux
	SHELL=/bin/sh terminal new-session -d -x 80 -y 24 "$1; echo \"ended with \$?\"; exec sleep 600" 3>&-
	stop_on_leaving "$(terminal display-message -p '#{pid}')"
}

press() {
	terminal send-keys "$@"
}

# screen_has PATTERN [CAPTURE OPTIONS...]
screen_has() {
	terminal capture-pane -p "${@:2}" >screen.txt && grep -qE -- "$1" screen.txt
}

# see PATTERN...: waits for each, and leaves the screen in screen.txt.
see() {
	local pattern
	for pattern; do
		wait_until screen_has "$pattern" || complain "$(<screen.txt)" || return
	done
}

refute_seen() {
	! screen_has "$@" || complain "expected not to see: $1" "$(<screen.txt)"
}

# see_chosen PATTERN: on the line of the cursor, which is drawn reversed.
see_chosen() {
	wait_until screen_has $'\e\\[(0;)?(1;)?7m(\e\\[[0-9;]*m)*[^\e]*'"$1" -e || complain "$(<screen.txt)"
}

# shellcheck disable=SC2034 # for the tests
readonly COLOURED=$'\e\\[[0-9;]*3[1-3]m'
