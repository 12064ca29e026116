#!/usr/bin/env bats
# Inclusive counts, and profiles in which only some samples have stacks.
# shellcheck disable=SC2154 # bats sets stderr

load ../../support/report

# `often` and `seldom` have no samples of their own, and `walk` recurses.
two_callers() {
	session "$@" <<-'END'
		run depth=8
		count symbol=leaf stack=main;often samples=60
		count symbol=leaf stack=main;seldom samples=20
		count symbol=walk stack=main;walk;walk samples=15
		count symbol=main stack=start samples=5
	END
}

@test "--inclusive ranks by the stacks that hold a symbol, each once" {
	two_callers
	assert_report --inclusive -t10 <<'END'
samples  %        symbol name
100      100.000  main
80       80.0000  leaf
60       60.0000  often
20       20.0000  seldom
15       15.0000  walk
END
	assert_json '[["often",60,60]]' '[.rows[] | [.symbol, .samples[0], .percent[0]]]' --inclusive -i often
	assert_json '["main","leaf"]' '[.rows[].symbol]' --inclusive --top=2
}

@test "with -c, it keeps the entries of functions that only call" {
	two_callers
	assert_json '["leaf"]' '[.rows[].symbol]' -c -t50
	assert_json '["main","leaf","often"]' '[.rows[].symbol]' -c -t50 --inclusive
	assert_report -c --inclusive -n -i often <<'END'
-------------------------------------------------------------------------------
  60       100.000  main
60       60.0000  often
  60       100.000  leaf
  0              0  often [self]
-------------------------------------------------------------------------------
END
	assert_equal "$(pcreport -c --inclusive -i main --format=csv | grep -E 'self|total' | cut -d, -f4-7 | xargs)" \
		"self,,,5 total,,,100"
}

@test "inclusive counts can be compared" {
	two_callers old
	session <<-'END'
		run depth=8
		count symbol=leaf stack=main;often samples=20
		count symbol=leaf stack=main;seldom samples=60
		count symbol=walk stack=main;walk samples=20
	END
	assert_json '[["seldom",60,20],["often",20,60]]' '[.rows[] | [.symbol, .samples[0], .before[0]]]' \
		--inclusive --significant '{' session:old '}' '{' '}'
}

@test "--inclusive is refused where it has no meaning" {
	echo 'count symbol=f samples=1' | session
	assert_warns "these samples have no call stacks" --inclusive
	for option in --lines -d --locks --format=pprof; do
		assert_refused "--inclusive is for -l and -c" --inclusive "$option"
	done
	assert_refused "overlap" --inclusive -a
}

@test "samples of a run without stacks count as truncated beside those that have them" {
	echo 'count symbol=leaf samples=300' | session
	assert_equal "$(pcreport --format=folded)" "app;leaf 300"
	two_callers
	run -0 --separate-stderr pcreport --format=folded
	assert_contains "$output" "app;[truncated];leaf 300"
	assert_contains "$stderr" "300 samples are from runs without call stacks"
	assert_contains "$(pcreport -c)" "25.0% of stacks are whole (100 of 400)"
	assert_json '[100,300]' '[.whole_stacks, .truncated_stacks]' -c
}

@test "a later event is said to have no stacks, and is not called truncated" {
	session <<-'END'
		run depth=8
		event name=FIRST count=1
		event name=SECOND count=1
		count symbol=leaf stack=main samples=3
		count symbol=leaf event=1 samples=4
	END
	assert_json '[3,0,[]]' '[.whole_stacks, .truncated_stacks, .warnings]' -c
	bare="event:SECOND count:1 was recorded without call stacks"
	assert_heading "$bare." -c
	assert_warns "warning: $bare" --format=folded event:SECOND
	assert_json '[["FIRST"],[[3],[3]]]' '[[.events[].name], [.rows[].samples]]' --inclusive
	assert_heading "$bare, and is left out" --inclusive
	assert_refused "needs two events with call stacks" --inclusive --ratio
}

@test "leaving out an earlier event keeps the losses of the others" {
	session <<-'END'
		run depth=8
		event name=FIRST count=1
		event name=SECOND count=1
		count symbol=leaf samples=3
		count symbol=leaf stack=main event=1 samples=4
		loss lost=5
		loss event=1 lost=6
	END
	assert_json '[["SECOND",4,6]]' '[.events[] | [.name, .samples, .lost]]' --inclusive
}

@test "with -m lib, a caller is still one row" {
	session <<-'END'
		run depth=8
		count app=/bin/app symbol=spin stack=main samples=3
		count app=/bin/app image=/lib/c.so symbol=copy stack=/bin/app!main samples=7
	END
	for view in -l -c; do
		assert_json '[["/bin/app","main",10]]' '[.rows[] | [.app, .symbol, .samples[0]]]' \
			"$view" --inclusive -m lib -i main
	done
}

@test "a comparison warns when only one side has stacks" {
	echo 'count symbol=leaf samples=300' | session flat
	two_callers
	for view in -c --inclusive --format=folded; do
		assert_warns "0% of the old samples have whole stacks and 100% of the new" \
			"$view" '{' session:flat '}' '{' '}'
	done
	assert_json '[]' .warnings -l '{' session:flat '}' '{' '}'
}
