#!/usr/bin/env bats
# The check of the folders' order, on small trees that break each of its rules.
load support/helpers

setup() {
	enter_sandbox
	mkdir tests
	printf '%s\n' '/: app lib' 'app: one|two common' >tests/layout.txt
	add app/one/main.c '"app/common/shared.h"'
	add app/common/shared.h '"lib/deep/er/base.h"'
	add lib/deep/er/base.h '<stdio.h>'
}

teardown() { leave_sandbox; }

# add FILE HEADER
add() {
	mkdir -p "${1%/*}"
	echo "#include $2" >>"$1"
}

assert_refused() {
	run -1 "$SOURCE_DIR/tests/layout.py" .
	assert_contains "$output" "$1"
}

@test "includes may point down, but not up or between peers" {
	"$SOURCE_DIR/tests/layout.py" .
	add app/two/main.c '"app/one/main.h"'
	assert_refused "'two' may not use 'one'"
	add lib/up.c '"app/common/shared.h"'
	assert_refused "'lib' may not use 'app'"
}

@test "a cycle through a parent is found in a folder that has no line" {
	add lib/deep/er/base.h '"lib/deep/other/other.h"'
	add lib/deep/other/other.h '"lib/deep/top.h"'
	"$SOURCE_DIR/tests/layout.py" .
	add lib/deep/top.c '"lib/deep/er/base.h"'
	assert_refused 'lib/deep: its parts include each other'
}

@test "an unlisted folder, a crowded folder and a library out of its home are refused" {
	add app/three/main.c '<sqlite3.h>'
	touch lib/{1..21}.c
	assert_refused 'app/three: has no place'
	assert_refused 'lib: has 21 C files'
	assert_refused 'only lib/store may use'
}
