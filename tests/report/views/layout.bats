#!/usr/bin/env bats
# pcreport's text layouts, which are OProfile's.
# shellcheck disable=SC2154 # bats sets stderr

load ../../support/report

# A profile of SystemTap that was published in 2007, as APP IMAGE SYMBOL CYCLES INSTRUCTIONS.
# Symbols under the threshold are made up, to reach the published totals.
published_session() {
	{
		echo 'run separate=library cpu_name="AMD64 processors" mhz=800'
		echo 'event name=CPU_CLK_UNHALTED count=1000000 description="Cycles outside of halt state"'
		echo 'event name=RETIRED_INSTRUCTIONS count=1000000 description="Retired instructions (includes exceptions, interrupts, re-syncs)"'
		awk '{
			parts = $3 == "rest" ? 60 : 1
			for (part = 0; part < parts; part++)
				for (event = 0; event < 2; event++) {
					samples = int($(4 + event) / parts) + (part < $(4 + event) % parts)
					symbol = $3 == "-" ? "offset=1" : "symbol=" $3 (parts > 1 ? part : "")
					if (samples)
						print "count app=" $1, "image=" $2, symbol, "event=" event, "samples=" samples
				}
		}' <<-'END'
			/bin/stap /lib/libdw.so.1 __libdw_find_attr 13131 13807
			/bin/stap /lib/libdw.so.1 __libdw_form_val_len 12639 17175
			/bin/stap /lib/libdw.so.1 dwfl_module_getsym 1703 3527
			/bin/stap /lib/libdw.so.1 rest 4489 3798
			/bin/stap /bin/stap _Z16query_dwarf_funcP9Dwarf_DiePv 2550 2561
			/bin/stap /bin/stap _ZN6dwflpp17focus_on_functionEP9Dwarf_Die 1676 1534
			/bin/stap /bin/stap rest 21059 26093
			/bin/stap /lib/libc-2.6.90.so strlen 4545 4278
			/bin/stap /lib/libc-2.6.90.so malloc 2052 1354
			/bin/stap /lib/libc-2.6.90.so rest 6252 6716
			/bin/stap /lib/libstdc++.so.6.0.8 - 8149 8118
			/bin/stap /lib/libelf.so.1 gelf_getsymshndx 1135 2015
			/bin/stap /lib/libelf.so.1 rest 30 6
			/bin/stap /lib/ld-2.6.90.so - 38 12
			/bin/stap /lib/libpthread-2.6.90.so - 19 2
			/bin/stap /lib/libdl-2.6.90.so - 2 2
			/bin/cc1 /bin/cc1 - 58801 53243
			/bin/cc1 /lib/libc-2.6.90.so - 5006 4734
			/bin/cc1 /lib/ld-2.6.90.so - 3 1
			none vmlinux - 6847 3672
			/bin/as /bin/as - 1988 1568
			/bin/as /lib/libc-2.6.90.so - 731 806
			/bin/as /lib/libbfd-2.17.50.0.18-1.so - 52 49
			/bin/as /lib/ld-2.6.90.so - 8 1
			/bin/other /bin/other - 827 623
		END
	} | session
}

small_session() {
	session <<-'END'
		run separate=library
		segment image=/bin/app address=0x400000
		count app=/bin/app symbol=_Z4workv samples=30 offset=8
		count app=/bin/app symbol=_Z4workv samples=20 offset=2
		count app=/bin/app symbol=main samples=10
		count app=/bin/app image=/lib/libc.so symbol=copy samples=40
	END
}

@test "the published summary renders exactly" {
	published_session
	pcreport -t1 >report.txt
	diff - report.txt <<'END'
CPU: AMD64 processors, speed 800 MHz (estimated)
Counted CPU_CLK_UNHALTED events (Cycles outside of halt state) with a unit mask of 0x00 (No unit mask) count 1000000
Counted RETIRED_INSTRUCTIONS events (Retired instructions (includes exceptions, interrupts, re-syncs)) with a unit mask of 0x00 (No unit mask) count 1000000
CPU_CLK_UNHALT...|RETIRED_INSTRU...|
  samples|      %|  samples|      %|
------------------------------------
    79469 51.6932     90998 58.4463 stap
	CPU_CLK_UNHALT...|RETIRED_INSTRU...|
	  samples|      %|  samples|      %|
	------------------------------------
	    31962 40.2195     38307 42.0965 libdw.so.1
	    25285 31.8174     30188 33.1744 stap
	    12849 16.1686     12348 13.5695 libc-2.6.90.so
	     8149 10.2543      8118  8.9211 libstdc++.so.6.0.8
	     1165  1.4660      2021  2.2209 libelf.so.1
	       38  0.0478        12  0.0132 ld-2.6.90.so
	       19  0.0239         2  0.0022 libpthread-2.6.90.so
	        2  0.0025         2  0.0022 libdl-2.6.90.so
    63810 41.5073     57978 37.2382 cc1
	CPU_CLK_UNHALT...|RETIRED_INSTRU...|
	  samples|      %|  samples|      %|
	------------------------------------
	    58801 92.1501     53243 91.8331 cc1
	     5006  7.8452      4734  8.1652 libc-2.6.90.so
	        3  0.0047         1  0.0017 ld-2.6.90.so
     6847  4.4539      3672  2.3585 vmlinux
     2779  1.8077      2424  1.5569 as
	CPU_CLK_UNHALT...|RETIRED_INSTRU...|
	  samples|      %|  samples|      %|
	------------------------------------
	     1988 71.5365      1568 64.6865 as
	      731 26.3044       806 33.2508 libc-2.6.90.so
	       52  1.8712        49  2.0215 libbfd-2.17.50.0.18-1.so
	        8  0.2879         1  0.0413 ld-2.6.90.so
END
}

@test "the published symbol list renders exactly, and any event can pass the threshold" {
	published_session
	assert_report -l -t1 /bin/stap <<'END'
samples  %        samples  %        image name               symbol name
13131    16.5234  13807    15.1729  libdw.so.1               __libdw_find_attr
12639    15.9043  17175    18.8740  libdw.so.1               __libdw_form_val_len
8149     10.2543  8118      8.9211  libstdc++.so.6.0.8       (no symbols)
4545      5.7192  4278      4.7012  libc-2.6.90.so           strlen
2550      3.2088  2561      2.8143  stap                     query_dwarf_func(Dwarf_Die*, void*)
2052      2.5821  1354      1.4879  libc-2.6.90.so           malloc
1703      2.1430  3527      3.8759  libdw.so.1               dwfl_module_getsym
1676      2.1090  1534      1.6858  stap                     dwflpp::focus_on_function(Dwarf_Die*)
1135      1.4282  2015      2.2143  libelf.so.1              gelf_getsymshndx
END
	assert_json '["dwfl_module_getsym"]' '[.rows[4:][].symbol]' -l -t3.5 stap
	assert_report -l --ratio --top=2 stap <<'END'
samples  %        samples  %        ratio    image name               symbol name
13131    16.5234  13807    15.1729   1.0515  libdw.so.1               __libdw_find_attr
12639    15.9043  17175    18.8740   1.3589  libdw.so.1               __libdw_form_val_len
END
}

@test "percentages keep seven characters from nothing to everything" {
	session <<-'END'
		event name=A
		event name=B
		count symbol=big samples=999993
		count symbol=tiny samples=7
		count symbol=big event=1
	END
	assert_report -l <<'END'
samples  %        samples  %        symbol name
999993   99.9993  1        100.000  big
7        7.0e-04  0              0  tiny
END
}

@test "-d, -w, -a and -% add addresses and running sums" {
	small_session
	assert_report -d -a -t 20 <<'END'
vma      samples  cum. samples  %        cum. %     image name               symbol name
00401000 50       50            50.0000  50.0000    app                      work()
  00401002 20       20            40.0000  40.0000
  00401008 30       50            60.0000  100.000
00001000 40       90            40.0000  90.0000    libc.so                  copy
  00001000 40       40            100.000  100.000
END
	assert_report -d -% -n --top=1 <<'END'
00401000 50       50.0000  work()
  00401002 20       20.0000
  00401008 30       30.0000
END
	assert_json '["0x401002","0x401008"]' '[.rows[0].details[].address]' -d
	echo 'segment image=vmlinux address=0xffffffff81000000
		count image=vmlinux symbol=idle samples=200' | session
	assert_report -lwnt 15 <<'END'
ffffffff81001000 200      66.6667  vmlinux                  idle
0000000000401000 50       16.6667  app                      work()
END
}

@test "-s, -r, --top, -f, -D, -n and -o" {
	small_session
	local names='[.rows[].symbol] | join(" ")'
	assert_json '"copy main work()"' "$names" -l -s symbol
	assert_json '"work() main copy"' "$names" -l --sort=image
	assert_json '"copy work() main"' "$names" -l -s vma
	assert_json '"main copy work()"' "$names" -lr
	assert_json '"copy work()"' "$names" -l -s app-name,symbol --top 2
	assert_json '"_Z4workv copy main"' "$names" -l -D none
	pcreport -nfr -o out.txt
	diff - out.txt <<'END'
      100 100.000 /bin/app
	       40 40.0000 /lib/libc.so
	       60 60.0000 /bin/app
END
	assert_refused "cannot write" -o /dev/full
	assert_refused "cannot write no/such" -o no/such
	assert_refused "is the session itself" -o "$PCPROF_DIR/samples/current.db"
}

@test "a threshold may be typed in any usual way" {
	small_session
	for threshold in -t40 "-t 40" --threshold=39.5 "-t 40%" "--threshold 11"; do
		# shellcheck disable=SC2086 # some are two words
		assert_total 90 -l $threshold
	done
	assert_warns "No row reaches the threshold" -l -t 99
}

@test "-x, -m lib, -i and -e change what shares are of" {
	small_session
	assert_report -x <<'END'
CPU_CLOCK:1000000|
  samples|      %|
------------------
       60 100.000 app
END
	assert_report -l -m lib -e main <<'END'
samples  %        app name                 symbol name
50       55.5556  app                      work()
40       44.4444  libc.so                  copy
END
	assert_total 60 -l -i _Z4workv,main
	assert_total 50 -l -i 'work()'
	assert_total 50 -i work
}

@test "--error-bars gives the 95% interval" {
	small_session
	assert_report -l --error-bars -x <<'END'
samples  %        +/- %    symbol name
50       83.3333   9.3592  work()
10       16.6667   9.3592  main
END
	assert_json '[40.3832,59.6168]' '.rows[0] | .percent_low + .percent_high' -l --error-bars
}

@test "separated CPUs and threads become columns, unless merged or events vary" {
	session <<-'END'
		run separate=thread,cpu
		count symbol=f pid=7 tid=8 cpu=1 samples=3
		count symbol=f pid=7 tid=7 cpu=0 samples=4
		count symbol=g pid=9 tid=9 cpu=1 samples=1
	END
	assert_report <<'END'
Samples on CPU 0
Samples on CPU 1
            cpu:0|            cpu:1|
  samples|      %|  samples|      %|
------------------------------------
        4 100.000         4 100.000 app
END
	assert_contains "$(pcreport -m cpu)" "tid:7|            tid:8|            tid:9|"
	assert_contains "$(pcreport -m cpu,tid)" "tgid:7|           tgid:9|"
	assert_report -n -m cpu,tgid <<<"        8 100.000 app"
	assert_json '[[0,7,7,4],[1,7,8,3],[1,9,9,1]]' '[.rows[] | [.cpu, .tgid, .tid, .samples[0]]]'
	assert_json '[[null,7,null,7],[null,9,null,1]]' '[.rows[] | [.cpu, .tgid, .tid, .samples[0]]]' -m cpu,tid
	printf 'run separate=cpu\nevent name=OTHER\ncount symbol=f cpu=1 samples=2\n' | session
	assert_report -n <<<"        8 100.000         2 100.000 app"
	assert_report -n cpu:1 <<<"        4 100.000         2 100.000 app"
}

@test "the call graph lists callers and callees, and counts a recursive stack once" {
	session <<-'END'
		run depth=16
		count symbol=leaf stack=main;mid_a samples=112
		count symbol=leaf stack=[truncated];mid_b samples=38
		count symbol=odd stack=main;odd;even;odd;even samples=50
	END
	assert_report -c -i leaf,odd,mid_b <<'END'
samples  %        symbol name
-------------------------------------------------------------------------------
  38       25.3333  mid_b
  112      74.6667  mid_a
150      75.0000  leaf
  150      100.000  leaf [self]
-------------------------------------------------------------------------------
  50       50.0000  even
  50       50.0000  main
50       25.0000  odd
  50       50.0000  even
  50       50.0000  odd [self]
-------------------------------------------------------------------------------
  38       100.000  [truncated]
0              0  mid_b
  38       100.000  leaf
  0              0  mid_b [self]
-------------------------------------------------------------------------------
END
	assert_heading "81.0% of stacks are whole (162 of 200)" -c
	assert_json '{"leaf":150,"odd":50,"even":50,"main":162,"mid_a":112,"mid_b":38}' \
		'[.rows[] | {(.symbol): .total[0]}] | add' -c
	assert_json '["mid_a"]' '[.rows[].callers[].symbol]' -c -t 30
	assert_contains "$(pcreport -c -%)" "  112      56.0000  mid_a"
	assert_contains "$(pcreport -c --format=csv)" "/bin/app,/bin/app,leaf,caller,/bin/app,mid_b,38,19"
}

@test "code with no lines is one row that says so" {
	small_session
	assert_report --files <<'END'
samples  %        image name               file name
60       60.0000  app                      (no location information)
40       40.0000  libc.so                  (no location information)
END
	assert_json '["work()","(no location information)",0]' '.rows[0] | [.symbol, .file, .line]' --lines
	assert_warns "no source lines for /bin/app" -lg -s debug
}

@test "addresses come from the file when the session has no segments for it" {
	build_workload hot hot_line.c -no-pie -Wl,--build-id=0x0123456789abcdef
	local address
	address=$(nm hot | awk '$3 == "leaf" { print $1 }')
	session <<-END
		image path=$PWD/hot identity=0123456789abcdef
		count app=$PWD/hot offset=$((16#$address & 0xffff))
	END
	assert_json "[\"leaf\",\"$(printf %#x "0x$address")\"]" '.rows[0] | [.symbol, .address]' -lw
}

@test "a call graph of a flat session says how to get stacks" {
	small_session
	assert_warns "pcrecord -g" -c
}

@test "static functions of one name stay apart, and builds of one path share a row" {
	session <<-'END'
		image path=/bin/app identity=aa
		symbol image=/bin/app name=helper offset=0x1000
		symbol image=/bin/app name=helper offset=0x2000
		symbol image=/bin/app name=main offset=0x3000
		count offset=0x1000 samples=5
		count offset=0x2000 samples=3
		count offset=0x3000 samples=1
		image path=/bin/app identity=bb
		symbol image=/bin/app name=main offset=0x1000
		count offset=0x1000 samples=1
	END
	assert_json '[["helper",5],["helper",3],["main",2]]' '[.rows[] | [.symbol, .samples[0]]]' -l
	assert_json '["0x1000","0x3000"]' '[.rows[2:][].address]' -lw
	assert_json 1 '.rows | length'
}

@test "CSV has a column for each event, and headings even with no rows" {
	session <<-'END'
		event name=A
		event name=B
		count symbol=_Z1fii samples=3
		count symbol=g samples=1
		count symbol=g samples=2 event=1
	END
	assert_report -l --format=csv <<'END'
app,image,symbol,samples:A,samples:B,percent:A,percent:B
/bin/app,/bin/app,"f(int, int)",3,0,75,0
/bin/app,/bin/app,g,1,2,25,100
END
	assert_report -l --format=csv event:A -t 99 <<<"app,image,symbol,samples,percent"
	assert_report --format=csv -n <<<"/bin/app,/bin/app,4,2,100,100"
}

@test "hostile names stay one harmless field" {
	session <<-'END'
		run cpu_name="c\x1b[2J\npu"
		event name="e\x1b\n" description="\x07"
		warning text="w\x1b[2J\nx"
		count app="/bin/a\npp" image="/l\x1b[31m" symbol="=cmd|'x'!\"A1\",\n\xff\xc2\x9b</script>" samples=2
		count app=/bin/b symbol="@SUM(1)"
	END
	local view
	for view in -f -l -c -d --lines --files --timeline --format=json "-l --format=json" "-l --format=csv"; do
		# shellcheck disable=SC2086 # some are two words
		pcreport $view >report.txt 2>&1
		run -1 grep -P '[^\t\x20-\x7e]' report.txt
	done
	assert_equal "$(pcreport -ln | wc -l)" 2
	assert_json '"/bin/a\npp"' '.rows[0].app' -l
	assert_json true '.rows[0].symbol | endswith("\n\\xff\u009b</script>")' -l
	pcreport -l --format=csv | python3 -c '
import csv, sys
rows = list(csv.reader(sys.stdin))
assert [len(row) for row in rows] == [5, 5, 5], rows
assert not any(cell[0] in "=+-@" for row in rows for cell in row), rows'
}

@test "losses, throttling, multiplexing, run warnings and unclean ends are in every report" {
	session <<-'END'
		run clean=0
		warning text="cycles became CPU_CLOCK"
		event name=A
		event name=B
		event name=C
		count symbol=f samples=90
		count symbol=f samples=45 event=1
		loss lost=10 throttles=3
		loss event=1 enabled_ns=1000 running_ns=250
		loss event=2 enabled_ns=1000
	END
	for view in -n -l --timeline --format=csv; do
		assert_warns "10 samples of A were lost (10% of all)" "$view"
		assert_contains "$stderr" "throttled A 3 times"
		assert_contains "$stderr" "B was multiplexed and counted 25% of the time"
		assert_contains "$stderr" "C was never counted"
		assert_contains "$stderr" "cycles became CPU_CLOCK"
		assert_contains "$stderr" "ended uncleanly at 2023-11-14T22:13:21"
	done
	assert_json '[10,6,2]' '[.events[0].lost, (.warnings | length), .rows[0].ratio]' --ratio
}

@test "a clean session draws no message" {
	small_session
	run --separate-stderr -0 pcreport -l
	assert_equal "$stderr" ""
}

@test "sampling by frequency takes shares from periods" {
	session <<-'END'
		event name=cycles count=4000 frequency=1
		count symbol=many samples=9 period=100
		count symbol=heavy samples=1 period=300
	END
	assert_report -ln <<'END'
1        75.0000  heavy
9        25.0000  many
END
}

@test "when much has no name, the report says which images and what to do" {
	session <<-'END'
		image path=/bin/gone names=unread identity=ab12
		image path=/bin/stripped names=exports
		image path=[anon] kind=jit
		count app=/bin/gone offset=0x40 samples=50
		count app=/bin/gone offset=0x48 samples=10
		count app=/bin/stripped offset=1 samples=20
		count app=/bin/node image=[anon] samples=10
		count symbol=main samples=10
	END
	assert_warns "90% of the samples have no symbol name" -l
	assert_contains "$stderr" "60% are in /bin/gone: cannot find /bin/gone"
	assert_contains "$stderr" "20% are in /bin/stripped: it is stripped"
	assert_contains "$stderr" "--perf-basic-prof"
	assert_json '["(no symbols)","0x40","0x48"]' '.rows[0] | [.symbol, .details[].address]' -d
}

@test "options that make no sense are refused with a remedy" {
	small_session
	assert_refused "did you mean --symbols" --symbol-s
	assert_refused "not a percentage" -t 101
	assert_refused "not a percentage" -t many
	assert_refused "choose from cpu" -m cpus
	assert_refused "not one of sample" -l -s size
	assert_refused "not one of text" --format=yaml
	assert_refused "one format" -X --format=json
	assert_refused "--demangle" -D pretty
	assert_refused "out of range" --top=0
	assert_refused "at least 10ms" --watch=0
	assert_refused "cannot use missing" -p missing
	assert_refused "cannot use missing" -R missing
	assert_refused "one or the other" -x -m lib
	assert_refused "one view" --files --lines
	assert_refused "one view" -l --timeline
	assert_refused "cannot be combined" -c -d
	for option in -g -w -a --sort=vma; do
		assert_refused "add -l" "$option"
	done
	assert_refused "nested rows" -l -%
	assert_refused "text reports only" -X -a
	assert_refused "not for XML" -X -%
	assert_refused "needs two events" --ratio
	assert_refused "are columns of" --timeline --error-bars
	assert_refused "since:" --timeline --top=3
	assert_refused "needs two profiles" --significant
	assert_refused "leave out --format" --watch --format=json
	assert_refused "choose from text, json, csv" --timeline --format=callgrind
}

@test "addresses that are only offsets are said to be, and generated code has its real ones" {
	session <<-'END'
		image path=vmlinux kind=kernel
		image path=/bin/linked
		segment image=/bin/linked offset=0x1000 size=0x1000 address=0x401000
		image path=[anon] kind=jit
		symbol image=[anon] name=compiled offset=0x37f0000001000 size=0x100
		count app=/bin/linked symbol=main samples=4
		count app=/bin/linked image=[anon] symbol=compiled offset=8 samples=3
		count app=/bin/lost symbol=main samples=2
		count image=vmlinux symbol=schedule mode=kernel samples=1
	END
	assert_warns "the addresses of vmlinux are offsets from _stext" -d
	assert_warns "the addresses of /bin/lost are offsets in its file" -l -w
	assert_json '[]' .warnings -l
	assert_json '[[],"0x401000","0x7f0000001000","0x7f0000001008"]' \
		'[.warnings, .rows[].address, .rows[1].details[].address]' -d --top=2
}

@test "a view refuses an order or a threshold that it would ignore" {
	session <<<'count app=/bin/app symbol=main samples=1'
	for view in --timeline --locks --paths; do
		assert_refused "--sort is not for" $view -s symbol
	done
	assert_refused "--reverse-sort is not for" --timeline -r
	assert_refused "--reverse-sort is not for" --locks -r
	assert_refused "--timeline shows every interval" --timeline -t1
}

@test "rows are ranked by all of their CPUs or threads, and not by the first" {
	session <<-'END'
		run separate=cpu
		count app=/bin/light symbol=little cpu=0 samples=6
		count app=/bin/heavy symbol=much cpu=1 samples=90
		count app=/bin/spread symbol=both cpu=0 samples=4
		count app=/bin/spread symbol=both cpu=1 samples=10
	END
	assert_equal "$(pcreport -n -t1 | awk '{ print $NF }' | xargs)" "heavy spread light"
	assert_equal "$(pcreport -n -t70 | awk '{ print $NF }' | xargs)" "heavy"
	assert_equal "$(pcreport -n -l -t1 | awk '{ print $NF }' | xargs)" "much both little"
}

@test "events of one name have CSV headings of their own, and a small ratio keeps its digits" {
	session <<-'END'
		event name=CPU_CLOCK count=1000000
		event name=CPU_CLOCK count=10 kernel=0
		count symbol=f samples=8
		count symbol=f event=1 samples=2
	END
	assert_equal "$(pcreport --format=csv | head -n 1)" \
		"app,image,samples:CPU_CLOCK,samples:CPU_CLOCK#2,percent:CPU_CLOCK,percent:CPU_CLOCK#2"
	assert_json '[[true,true],[false,true]]' '[.events[] | [.kernel, .user]]'
	assert_contains "$(pcreport -l --ratio)" " 2.50e-06 "
}

@test "text in a file that is named for another format draws a warning" {
	echo 'count symbol=f samples=1' | session
	assert_warns "hot.html holds text: for html, add --format=html" -o hot.html
	for options in "--format=text -o hot.html" "--format=json -o hot.html" "-o hot.txt" "-o a.html/hot"; do
		mkdir -p a.html
		# shellcheck disable=SC2086 # several words
		run -0 pcreport $options
		assert_equal "$output" ""
	done
}

@test "runs at different rates draw a warning, until one is chosen" {
	session <<-'END'
		run
		event name=CPU_CLOCK count=1000
		count symbol=f samples=8
		run
		event name=CPU_CLOCK count=500
		count symbol=f samples=9
	END
	for view in --timeline --format=folded --ratio; do
		assert_warns "the runs differ in their events" "$view"
	done
	assert_json '[]' .warnings count:500
}

@test "the losses of an import are cured with perf's option" {
	printf '%s\n' 'run collector=pcimport' 'count symbol=f samples=8' 'loss lost=1' | session
	assert_warns "or perf's --mmap-pages"
}
