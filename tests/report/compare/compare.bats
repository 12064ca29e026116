#!/usr/bin/env bats
# Comparisons by share, and what every basis has in common.
# shellcheck disable=SC2154 # bats sets stderr

load ../../support/report

SIDES=(--basis=share '{' session:old '}' '{' '}')

# Rebuilt in another directory, and recorded for longer at another rate.
before_and_after() {
	session old <<-'END'
		run depth=8
		event name=CPU_CLOCK count=1000000
		count app=/old/app symbol=steady stack=main samples=500
		count app=/old/app symbol=slower stack=main samples=100
		count app=/old/app image=/lib/c.so symbol=faster stack=/old/app!main samples=398
		count app=/old/app symbol=gone stack=main samples=2
	END
	session <<-'END'
		run depth=8
		event name=CPU_CLOCK count=250000
		count app=/new/app symbol=fresh stack=main samples=4
		count app=/new/app symbol=slower stack=main samples=800
		count app=/new/app symbol=steady stack=main samples=2040
		count app=/new/app image=/lib/c.so symbol=faster stack=/new/app!main samples=1156
	END
}

@test "symbols are matched by image name across builds, rates and lengths" {
	before_and_after
	assert_report -l "${SIDES[@]}" <<'END'
samples  %        diff %    image name               symbol name
2040     51.0000  +2.0000   app                      steady
1156     28.9000  -27.3869  c.so                     faster
800      20.0000  +100.0000 app                      slower
4         0.1000  +++       app                      fresh
2        ---      ---       app                      gone
END
	assert_heading "2 of 5 rows changed by more than noise" -l "${SIDES[@]}"
	assert_json '[["faster",1156,398,true],["slower",800,100,true]]' \
		'[.rows[] | [.symbol, .samples[0], .before[0], .significant]]' -l --significant "${SIDES[@]}"
	assert_json '["steady","faster"]' '[.rows[].symbol]' -l -t 30 "${SIDES[@]}"
	assert_contains "$(pcreport -l --error-bars "${SIDES[@]}")" "+2.0000   noise   app"
}

@test "every view can be compared" {
	before_and_after
	assert_report "${SIDES[@]}" <<'END'
           CPU_CLOCK:250000|
  samples|      %|   diff %|
----------------------------
     4000 100.000         0 app
	           CPU_CLOCK:250000|
	  samples|      %|   diff %|
	----------------------------
	     2844 71.1000  +18.1063 app
	     1156 28.9000  -27.3869 c.so
END
	assert_json '[["faster",398],["slower",100]]' \
		'[.rows[] | select(.symbol == "main").callees[] | [.symbol, .before[0]]]' -c --significant "${SIDES[@]}"
	assert_json '[500]' '.rows[0].details[0].before' -d "${SIDES[@]}"
	for view in --files --lines --timeline; do
		assert_json '[4000,1000]' '[([.rows[].samples[0]] | add), ([.rows[].before[0]] | add)]' "$view" "${SIDES[@]}"
		pcreport "$view" "${SIDES[@]}"
	done
	assert_json false '.rows[0].significant' --timeline "${SIDES[@]}"
}

@test "words outside the braces go to both sides, and each side has its own times" {
	session <<-'END'
		slice
		count symbol=f samples=10
		count app=/bin/other samples=5
		loss lost=1
		slice
		count symbol=f samples=20
		count app=/bin/other samples=5
	END
	assert_json '[[20,10]]' '[.rows[] | .samples + .before]' -l app '{' until:+1s '}' '{' since:+1s '}'
	assert_warns "warning: old profile: 1 samples" -l '{' until:+1s '}' '{' since:+1s '}'
}

@test "chance alone makes nothing significant among a thousand rows" {
	draw() {
		awk -v seed="$1" -v samples="$2" 'BEGIN {
			srand(seed)
			while (samples--) count[int(1000 * rand() ^ 3)]++
			for (symbol in count) print "count symbol=f" symbol, "samples=" count[symbol]
		}'
	}
	draw 1 20000 | session old
	draw 2 50000 | session
	assert_heading "No row changed" -l --significant "${SIDES[@]}"
	assert_json 0 '.rows | length' -l --significant "${SIDES[@]}"
}

@test "profiles of different events are not compared" {
	printf 'event name=CACHE\ncount symbol=f\n' | session old
	echo "count symbol=f" | session
	assert_refused "profile classes are incompatible" -l "${SIDES[@]}"
	assert_refused "the old profile: No sample found" -l '{' session:none '}' '{' '}'
}

@test "an imported event is compared with the same one under its native name" {
	printf 'event name=cpu-clock\ncount symbol=f samples=7\n' | session old
	printf 'event name=CPU_CLOCK\ncount symbol=f samples=9\n' | session
	assert_json '[[7,9]]' '[.rows[] | [.before[0], .samples[0]]]' -l "${SIDES[@]}"
}

@test "a symbol or image that only one side has is new, or gone" {
	local rows='[.rows[] | [.symbol, .before[0], .samples[0]]]' view format
	before_and_after
	session next <<-'END'
		run depth=8
		event name=CPU_CLOCK count=250000
		count app=/new/app image=/lib/z.so symbol=packs stack=/new/app!main samples=7
	END
	assert_report -l -i fresh "${SIDES[@]}" <<'END'
samples  %        diff %    symbol name
4        100.000  +++       fresh
END
	assert_report -l -i gone "${SIDES[@]}" <<'END'
samples  %        diff %    symbol name
2        ---      ---       gone
END
	assert_json '[["packs",0,7]]' "$rows" -l z.so '{' session:old '}' '{' session:next '}'
	assert_json '[["faster",398,0]]' "$rows" -l lib-image:c.so '{' session:old '}' '{' session:next '}'
	for view in -t0 -d --files --lines --timeline; do
		assert_json '[0,4]' '[([.rows[].before[0]] | add), ([.rows[].samples[0]] | add)]' "$view" -i fresh "${SIDES[@]}"
		assert_json '[2,0]' '[([.rows[].before[0]] | add), ([.rows[].samples[0]] | add)]' "$view" -i gone "${SIDES[@]}"
		for format in text csv html; do
			pcreport "$view" --format=$format -i fresh "${SIDES[@]}" >/dev/null
			pcreport "$view" --format=$format -i gone "${SIDES[@]}" >/dev/null
		done
	done
	assert_equal "$(pcreport --format=folded -i gone "${SIDES[@]}")" "app;main;gone 2 0"
	assert_equal "$(pcreport --format=folded -i fresh "${SIDES[@]}")" "app;main;fresh 0 4"
}

@test "a name that neither side has, or that one side asks for in vain, is refused" {
	before_and_after
	assert_refused "-i and -e take whole names" -l -i absent "${SIDES[@]}"
	assert_refused "No image matches absent" -l '{' session:old absent '}' '{' app '}'
	assert_refused "the old profile: no sample" -l '{' session:old mode:kernel '}' '{' '}'
}

@test "perf's modifiers and PMU names do not keep events apart" {
	echo $'event name=CPU_CLK_UNHALTED count=1000\ncount symbol=f samples=7' | session
	for name in cycles:ppp cpu/cycles/P cpu_core/cycles:u/ cpu-cycles:pppH; do
		rm -f "$PCPROF_DIR/samples/old.db"
		echo "event name=$name count=1000"$'\ncount symbol=f samples=5' | session old
		assert_json '[7,5]' '.rows[0] | .samples + .before' -l "${SIDES[@]}"
		assert_total 5 session:old event:cycles
	done
	assert_refused "too strict" session:old event:cycles:k
	echo $'event name=cycles:other count=1000\ncount symbol=f samples=5' | session other
	assert_refused "incompatible" '{' session:other '}' '{' '}'
}

@test "the halves of a hybrid CPU are compared with their own kind, and one left out is named" {
	hybrid() {
		session "$1" <<-END
			event name=cpu_$2/cycles/ count=1000
			event name=cpu_$3/cycles/ count=1000
			count symbol=f samples=1
			count symbol=f event=1 samples=2
		END
	}
	hybrid old atom core
	hybrid current core atom
	assert_json '[2,1,1,2]' '.rows[0] | .samples + .before' -l "${SIDES[@]}"
	echo $'event name=CPU_CLK_UNHALTED count=1000\ncount symbol=f samples=7' | session whole
	assert_warns "1 samples of cpu_atom/cycles/ are left out" '{' session:old '}' '{' session:whole '}'
}

@test "a comparison warns when only one side sampled the kernel" {
	echo $'event name=CPU_CLOCK count=1000 kernel=0\ncount symbol=f samples=5' | session old
	echo $'event name=CPU_CLOCK count=1000\ncount symbol=f samples=5' | session
	assert_warns "sampled user code only in the old profile and user and kernel code in the new" "${SIDES[@]}"
	assert_json '[]' .warnings mode:user "${SIDES[@]}"
}

@test "paths are compared by their mean, and judged by their histograms" {
	session old <<-'END'
		path name=slower count=1000 total_ns=600000 min_ns=580 max_ns=630 histogram=57:1000
		path name=steady count=1000 total_ns=800000 min_ns=580 max_ns=1000 histogram=57:500,63:500
		path name=drifts count=1000 total_ns=630000 min_ns=625 max_ns=635 histogram=57:1000
		path name=rare count=20 total_ns=12000 min_ns=580 max_ns=630 histogram=57:20
		path name=gone count=1 total_ns=600 min_ns=600 max_ns=600 histogram=57:1
	END
	session <<-'END'
		path name=slower count=2000 total_ns=1980000 min_ns=970 max_ns=1000 histogram=63:2000
		path name=steady count=1000 total_ns=804000 min_ns=580 max_ns=1000 histogram=57:490,63:510
		path name=drifts count=1000 total_ns=645000 min_ns=640 max_ns=650 histogram=58:1000
		path name=rare count=1 total_ns=990 min_ns=990 max_ns=990 histogram=63:1
		path name=fresh count=2 total_ns=1200 min_ns=600 max_ns=600 histogram=57:2
	END
	assert_report --paths "${SIDES[@]}" <<'END'
  old count   new count   old mean   new mean    diff %   interval % verdict path
       1000        2000      600ns      990ns     +65.0     +4..+162 slower  slower (libpc)
       1000        1000      800ns      804ns      +0.5     -37..+61 same    steady (libpc)
       1000        1000      630ns      645ns      +2.4     -36..+64 same    drifts (libpc)
         20           1      600ns      990ns     +65.0  -100..+1870 unsure  rare (libpc)
          0           2          -      600ns       +++          n/a n/a     fresh (libpc)
          1           0      600ns          -       ---          n/a n/a     gone (libpc)
END
	assert_json '[["slower",[600000],1000,65],["fresh",[0],0,null],["gone",[600],1,null]]' \
		'[.rows[] | [.name, .before, .before_count, .change_percent]]' --paths --significant "${SIDES[@]}"
	assert_contains "$(pcreport --paths --format=csv "${SIDES[@]}" | head -n 1)" ,before,before_count,
	run -2 --separate-stderr pcreport --paths --fail-above=1 "${SIDES[@]}"
	assert_contains "$stderr" "slower is 65.0% slower"
}
