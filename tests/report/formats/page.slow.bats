#!/usr/bin/env bats
# The web page, driven by the scenarios in report/formats/html/tests/. A browser is costly to start,
# so each runs all the scenarios once, and the tests read the outcomes.
# PAGE_BROWSERS and PAGE_SCENARIOS choose fewer.

load ../../support/helpers
load ../../support/export_sessions
load ../../support/page_sessions

PAGE_DIR=$SOURCE_DIR/report/formats/html
BROWSERS=${PAGE_BROWSERS:-chromium firefox-esr}

write_pages() {
	local maker
	for maker in $(compgen -A function page_); do
		export PCPROF_DIR=$BATS_FILE_TMPDIR/${maker#page_}
		mkdir -p "$PCPROF_DIR/samples"
		cd "$PCPROF_DIR" || return
		"$maker"
	done
}

setup_file() {
	local browser scenarios
	command -v npm >/dev/null || return 0
	export NODE_PATH=$PAGE_DIR/node_modules
	# npm writes this file last, so a linter that is still installing is not mistaken for done.
	if [[ ! $NODE_PATH/.package-lock.json -nt $PAGE_DIR/package-lock.json ]]; then
		NODE_PATH=$BATS_FILE_TMPDIR/node_modules
		cp "$PAGE_DIR"/package{,-lock}.json "$BATS_FILE_TMPDIR"
		npm ci --prefix "$BATS_FILE_TMPDIR" --no-audit --no-fund --loglevel=error
	fi
	write_pages
	read -ra scenarios <<<"${PAGE_SCENARIOS:-}"
	for browser in $BROWSERS; do
		command -v "$browser" >/dev/null || continue
		timeout 1200 node "$PAGE_DIR/tests/drive.cjs" "$browser" "$BATS_FILE_TMPDIR" "${scenarios[@]}"
	done
}

setup() {
	need_program npm
}

# passed SCENARIO...
passed() {
	local browser scenario
	for browser in $BROWSERS; do
		need_program "$browser"
		for scenario; do
			[[ " ${PAGE_SCENARIOS:-$scenario} " == *" $scenario "* ]] || skip "not in PAGE_SCENARIOS"
			echo "$scenario, in $browser:"
			cat "$BATS_FILE_TMPDIR/$scenario/$browser"
			[[ $(<"$BATS_FILE_TMPDIR/$scenario/$browser") == ok ]]
		done
	done
}

@test "clicking a recorded function shows its hot line; changed and lost sources are said" {
	passed hotLine staleSource missingSource
}

@test "totals, lists, sorting, searching and filters are exact, with several events" {
	passed figures
}

@test "links can be shared, and Back works" {
	passed links
}

@test "the flame graph zooms by name, and searches beyond the zoom" {
	passed flame
}

@test "the keyboard is enough, and the theme outlives a reload" {
	passed keyboard
}

@test "hostile names stay text" {
	passed hostile
}

@test "long names keep their own word, and are found as they are shown" {
	passed longNames instances
}

@test "a threshold leaves shares alone, and says what it hid" {
	passed flat threshold
}

@test "shares follow periods where those vary" {
	passed periods
}

@test "templates, inlined code and waits lead to the right lines, found with --search-dirs" {
	passed sourceLines
}

@test "a user's own Python and Java source is shown from private directories" {
	passed interpreted
}

@test "the timeline spans the command, and a thread fills at most one CPU in it" {
	passed timelineScale
}

@test "a page filtered by time, thread, command, process or event agrees with pcreport" {
	passed filtered
}

@test "a page written with thread: agrees with pcreport" {
	passed writtenWithThread
}

@test "elapsed time is time, and idle threads are set aside as pcreport does it" {
	passed waiting
}

@test "filtered locks and paths agree with pcreport" {
	passed filteredWaits
}

@test "a comparison is red and blue, knows noise, and leads with an added sleep" {
	passed compare comparedSleep
}

@test "a filtered comparison has pcreport's verdicts, or its figures and the command for them" {
	passed comparedFilters comparedStretches
}

@test "a comparison has both sides of locks and paths, under a filter too" {
	passed comparedWaits
}

@test "locks have a section, even in a session with no samples" {
	passed locks
}

@test "every caller of a lock can be found, whatever -t and -i hide" {
	passed manyCallers
}

@test "path counters have a section, with their bytes and rates" {
	passed paths
}

@test "at phone width everything is within reach" {
	passed phone
}

@test "a file that was cut short says so" {
	passed cutShort
}

@test "50,000 distinct stacks stay under 4.5 MB, and Back keeps the place in their list" {
	passed large
	assert_between "$(stat -c %s "$BATS_FILE_TMPDIR/large/page.html")" 2500000 4500000
}

@test "past two million samples, time is coarsened and the page says so" {
	passed coarsened
}
