#!/usr/bin/env bats
# Time to the millisecond: the timeline, its lanes, since: and until:.

load ../../support/report

# For two seconds each of two threads has a sample every millisecond, but the worker stalls from
# 1.25 to 1.4, when the collector alone runs.
stalled_session() {
	session <<-'END'
		slice
		count pid=1 tid=1 thread=worker symbol=serve at=0 every=0.001 samples=1000
		slice
		count pid=1 tid=1 thread=worker symbol=serve at=1 every=0.001 samples=250
		count pid=1 tid=2 thread=collector symbol=sweep at=1.25 every=0.001 samples=150
		count pid=1 tid=1 thread=worker symbol=serve at=1.4 every=0.001 samples=600
		lock pid=1 tid=1 thread=worker name=heap symbol=serve contentions=1 wait_ns=1000
	END
}

@test "since: and until: are exact to the millisecond" {
	stalled_session
	assert_json '[["sweep",150]]' '[.rows[] | [.symbol, .samples[0]]]' -l since:+1.25s until:+1.40s
	assert_total 2 since:+999ms until:+1.001s
	assert_heading "(150ms, from +1.250s to +1.400s)" since:+1.25s until:+1.40s
	assert_json '[1700000001.25,1700000001.4]' '[.start, .end]' since:+1.25s until:+1.40s
}

@test "a timeline has every step, even those in which nothing ran" {
	stalled_session
	assert_json '[200,[10]]' '[(.rows | length), ([.rows[].samples[0]] | unique)]' --timeline=10ms
	assert_json '[15,1.25,1.39]' '[.rows[] | select(.samples[0] == 0).offset] | [length, first, last]' \
		--timeline=10ms thread:worker
	assert_json '[1000,1000]' '[.rows[].samples[0]]' --timeline
	assert_json '[700,700,600]' '[.rows[].samples[0]]' --timeline=0.7s
	assert_json '[0,50,100,0]' '[.rows[].samples[0]]' --timeline=100ms -i sweep since:+1.1s until:+1.5s
	assert_equal "$(pcreport --timeline -n | wc -l)" 40
	assert_report --timeline=100ms thread:worker since:+1.2s until:+1.5s <<'END'
Covering 2023-11-14T22:13:21.200+0000 to 2023-11-14T22:13:21.500+0000 (300ms, from +1.200s to +1.500s)
start           offset  length    samples  load: # user, + kernel          top application
22:13:21.200   +1.200s  100ms          50  ###############                 100% app
22:13:21.300   +1.300s  100ms           0
22:13:21.400   +1.400s  100ms         100  ##############################  100% app
END
	assert_refused "whole number" --timeline=1.5ms
}

@test "each busy thread has a lane" {
	stalled_session
	assert_report --timeline=100ms --by=thread <<'END'
A column is 100ms. # is 1000 samples a second, and a blank none.
  samples      %                          |+0.000s  |+1.000s
     1850   92.5  worker                  ############= ######|
      150    7.5  collector                           =#      |
END
	assert_contains "$(pcreport --timeline --by=thread --top=1)" "150    7.5  (1 more)"
	assert_json '[[1.2,50],[1.3,100]]' '[.rows[] | select(.thread == "collector") | [.offset, .samples[0]]]' \
		--timeline=100ms --by=thread
}

@test "where times are coarse, the report says what step it used" {
	stalled_session
	printf 'run\nslice start=1700000010 end=1700000020\ncount samples=7\n' | session
	assert_warns "part of this timeline has steps of up to 10s, and not of 100ms" --timeline=100ms
	assert_json '[21,[1700000010,1700000020,7]]' '[(.rows | length), (.rows[-1] | [.start, .end, .samples[0]])]' \
		--timeline=100ms
	assert_heading "kept in steps of up to 10s, which count whole" since:+12s until:+12.5s
	assert_warns "which count whole" --format=csv since:+12s until:+12.5s
	assert_json '[1700000001,1700000002]' '[.start, .end]' --locks since:+1.25s until:+1.40s
}

@test "waits, and samples with no time of their own, keep their totals" {
	session <<-'END'
		count tid=1 thread=a state=io at=0.2 length=0.3 samples=30
		count tid=1 thread=a samples=10
	END
	assert_json '[1,1,11,11,11,1,1,1,1,1]' '[.rows[].samples[0]]' --timeline=100ms
	assert_heading "(10) are spread evenly" --timeline=100ms
}
