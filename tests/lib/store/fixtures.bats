#!/usr/bin/env bats
# Sessions of every released format report as they always did, with none of their binaries at hand.

load ../../support/helpers
load ../../fixtures/reports

setup() {
	need_program sqlite3
	enter_sandbox
	FIXTURE=$SOURCE_DIR/tests/fixtures/format-1
	FORMAT_2=$SOURCE_DIR/tests/fixtures/format-2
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

# assert_got_expected FIXTURE
assert_got_expected() {
	diff -ru --exclude='*.json' "$1/expected" got
	for expected in "$1"/expected/*.json; do
		assert_keeps "$expected" "got/${expected##*/}"
	done
}

@test "format 1 gives the same text, JSON and SQL views, and reading leaves it as it was" {
	mkdir got
	write_reports got
	assert_got_expected "$FIXTURE"
	cmp "$FIXTURE/session.db" session.db
}

@test "so does format 2, with its threads, commands, times, waits and Python frames" {
	install -m 644 "$FORMAT_2/session.db" .
	mkdir got
	write_reports got
	write_reports_of_format_2 got
	assert_got_expected "$FORMAT_2"
	cmp "$FORMAT_2/session.db" session.db
}

@test "an archive of format 2 keeps all of that" {
	pcarchive -o archive "session:$FORMAT_2/session.db" 2>/dev/null
	cp "$(find archive -name '*.db')" session.db
	mkdir got
	write_reports got
	write_reports_of_format_2 got
	assert_got_expected "$FORMAT_2"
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

@test "a kill at any moment of the migration leaves the whole session" {
	need_program strace
	dump-session session.db >expected
	for ((write = 1; ; write += 1 + write / 4)); do
		rm -f copy.db*
		cp session.db copy.db
		# LeakSanitizer cannot work under strace.
		ASAN_OPTIONS=$ASAN_OPTIONS:detect_leaks=0 run strace -o /dev/null \
			-e inject=pwrite64:signal=KILL:when=$write make-session copy.db </dev/null
		dump-session copy.db | diff expected -
		make-session copy.db </dev/null
		dump-session copy.db | diff expected -
		assert_equal "$(sqlite3 copy.db 'PRAGMA user_version; PRAGMA integrity_check')" $'2\nok'
		((status == 137)) || break
	done
	assert_equal "$status" 0
	((write > 10))
}

@test "an annex of format 1 is read, and folded in once by a writer, a save or an archive" {
	local annexed=$SOURCE_DIR/tests/fixtures/format-1-annex current=$PCPROF_DIR/samples/current.db
	restore() {
		install -D -m 600 "$annexed/session.db$1" "$current$1"
	}
	assert_whole() {
		dump-session "$1" | diff "$annexed/expected.txt" -
		[[ ! -e $1-annex ]]
		assert_equal "$(sqlite3 "$1" 'SELECT sum(samples) FROM symbol_samples')" 10
	}
	restore ''
	restore -annex
	dump-session "$current" | diff "$annexed/expected.txt" -
	pcarchive -o archive "session:$current" 2>/dev/null
	assert_whole "$(find archive -name '*.db')"
	pcontrol --save=saved
	assert_whole "$PCPROF_DIR/samples/saved.db"
	restore ''
	# The second time is as if the first writer had been killed before it removed the annex.
	for _ in 1 2; do
		restore -annex
		make-session "$current" </dev/null
		assert_whole "$current"
	done
}
