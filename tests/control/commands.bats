#!/usr/bin/env bats
# What every command has in common.

load ../support/helpers

setup() {
	enter_sandbox
}

@test "every command has --version, and --help with examples" {
	[[ $(built_commands) == *pcreport* ]]
	for name in $(built_commands); do
		run -0 "$name" --version
		assert_contains "$output" "$name (pcprof) "
		run -0 "$name" --help
		assert_contains "$output" "Usage: $name"
		assert_contains "${output#*$'\nExamples:\n'}" "$name "
		assert_contains "$output" $'\nExamples:\n'
	done
}

@test "every command refuses an unknown option by name" {
	# pctop first asks for a terminal, and is tested in one.
	for name in $(built_commands | grep -vx pctop); do
		run -1 --separate-stderr "$name" --no-such-option
		assert_contains "$stderr" --no-such-option
		assert_equal "$output" ''
	done
}

@test "every option in --help is in the man page" {
	need_program mandoc
	local missing=()
	for name in $(built_commands); do
		mandoc -Tascii -Owidth=1000 "$SOURCE_DIR/man/$name".[18] | sed 's/.\x08//g' >page
		"$name" --help | grep -oE '^  (-., |    )--[[:alnum:]-]+' | tr -s ', ' '\n' | grep . >options
		while read -r option; do
			grep -qP -- "(?<![\\w-])\\Q$option\\E(?![\\w-])" page || missing+=("$name $option")
		done <options
	done
	((${#missing[@]} == 0)) || complain "not in the man page:" "${missing[@]}"
}
