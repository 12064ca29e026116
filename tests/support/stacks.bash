# What the tests of call stacks share. They read a session's folded stacks from a file.
# shellcheck shell=bash

# stacks_matching FILE REGEX: the samples whose stack matches.
stacks_matching() {
	awk -v pattern="$2" '{ count = $NF; sub(/ [0-9]+$/, "") } $0 ~ pattern { sum += count }
		END { print sum + 0 }' "$1"
}

# assert_stacks FILE AMONG REGEX [SHARE]: of the samples whose stack matches AMONG, which must be
# many, at least SHARE match REGEX. The default leaves room for samples in the page faults that grow
# a stack, when the kernel cannot copy it.
assert_stacks() {
	local total matching
	awk -v pattern="$2" '{ line = $0; sub(/ [0-9]+$/, "") }
		$0 ~ pattern { print line }' "$1" >"$BATS_TEST_TMPDIR/among"
	total=$(stacks_matching "$BATS_TEST_TMPDIR/among" .)
	matching=$(stacks_matching "$BATS_TEST_TMPDIR/among" "$3")
	awk -v part="$matching" -v total="$total" -v share="${4:-0.95}" \
		'BEGIN { exit !(total >= 10 && part >= total * share) }' ||
		complain "$matching of $total samples under $2 match $3:" "$(cut -c-400 "$1" | head -n 30)"
}

# A whole stack of the main thread, up to and including main. The C library's frames have names
# only where its debug file is installed.
# shellcheck disable=SC2034
FROM_MAIN='^[^;]+;_start;([^;]+;)+main'

# assert_split FILE SHARE: the `split` shape of stacks.c, whose first caller took SHARE.
assert_split() {
	local direct sorted
	direct=$(stacks_matching "$1" "$FROM_MAIN;split;(print_share;)?direct;leaf")
	sorted=$(stacks_matching "$1" "$FROM_MAIN;split;(print_share;)?sorting;([^;]+;)+compare;leaf")
	assert_share "$direct" $((direct + sorted)) "$2" &&
		assert_stacks "$1" ';leaf' "$FROM_MAIN;split;"
}

# assert_every_step_unwinds FILE [REGEX]: FILE is what unwind_steps printed. Only the start-up code
# that gcc adds without tables, and whatever REGEX names, may have cut or wrong stacks.
assert_every_step_unwinds() {
	local steps faults
	read -r steps _ < <(tail -n 1 "$1")
	((steps > 5000)) || complain "only $steps steps were checked" || return
	faults=$(sed '$d' "$1" |
		grep -Ev "^[a-z]+ ((de)?register_tm_clones|frame_dummy|__do_global_dtors_aux) |${2:-^$}" |
		head -n 20)
	assert_equal "$faults" ''
}
