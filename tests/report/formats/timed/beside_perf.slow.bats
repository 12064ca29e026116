#!/usr/bin/env bats
# One recording, as `perf script` prints it and as pcreport does.

load ../../../support/helpers

setup() {
	need_program perf
	enter_sandbox
}

# "THREAD PID/TID PERIOD LEAF+OFFSET (IMAGE) MILLISECONDS" for each sample in `leaf`, from the first.
samples_in_leaf() {
	awk '/^[^#\t]/ { who = $1 " " $2; time = $(NF - 2); period = $(NF - 1); wanted = 1; next }
		wanted && /^\t/ && !/\(inlined\)$/ {
			wanted = 0
			if ($2 !~ /^leaf\+/) next
			if (!seen++) first = time
			print who, period, $2, $3, (time - first) * 1000
		}'
}

@test "each sample has perf's thread, period, symbol, offset and image, and its time to a millisecond" {
	build_workload hot_line hot_line.c
	perf record -q -N -g -e cpu-clock -c 2000000 -o perf.data ./hot_line 0.3
	pcimport perf.data
	perf script -i perf.data -F +pid --no-inline | samples_in_leaf >theirs
	pcreport --format=perf-script | samples_in_leaf >ours
	(($(wc -l <theirs) > 50))
	assert_equal "$(cut -d ' ' -f 1-5 ours | sort)" "$(cut -d ' ' -f 1-5 theirs | sort)"
	paste ours theirs | awk '($6 - $12) ^ 2 > 1.01 { print; bad = 1 } END { exit bad }'
}
