#!/usr/bin/env bats
# Sessions of every released format report as they always did, with none of their binaries at hand.

load ../../support/helpers
load ../../fixtures/reports

setup() {
	need_program sqlite3
	enter_sandbox
	FIXTURE=$SOURCE_DIR/tests/fixtures/format-1
	install -m 644 "$FIXTURE/session.db" .
}

teardown() {
	leave_sandbox
}

# assert_keeps EXPECTED GOT: objects may have gained keys, and nothing else may differ.
assert_keeps() {
	jq -en --slurpfile old "$1" --slurpfile new "$2" '
		def keeps($old): . as $new | type == ($old | type) and
			if type == "object" or type == "array" then
				(type == "object" or length == ($old | length)) and
				all($old | keys[]; . as $key | $new | has($key) and (.[$key] | keeps($old[$key])))
			else . == $old end;
		$new | keeps($old)' >/dev/null || diff -u "$1" "$2"
}

@test "format 1 gives the same text, JSON and SQL views, and reading leaves it as it was" {
	mkdir got
	write_reports got
	diff -ru --exclude='*.json' "$FIXTURE/expected" got
	for expected in "$FIXTURE"/expected/*.json; do
		assert_keeps "$expected" "got/${expected##*/}"
	done
	cmp "$FIXTURE/session.db" session.db
}

@test "a new run can be added to a session of format 1" {
	build_workload added lives/named.c -DNAME=added
	install -D -m 600 session.db pcprof_data/samples/current.db
	pcrecord --append -e CPU_CLOCK:1000003:0:0:1 ./added 0.1
	assert_between "$(samples_in symbol added)" 50 200
	assert_equal "$(samples_in app stacks)" "$(samples_in app stacks session:./session.db)"
	assert_equal "$(sqlite3 pcprof_data/samples/current.db \
		"SELECT * FROM symbol_samples WHERE app LIKE '/srv/%' AND app NOT LIKE '%/added' ORDER BY 1, 2, 3, 4")" \
		"$(tail -n +2 "$FIXTURE/expected/symbol_samples.txt")"
}
