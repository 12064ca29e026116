# What the tests of pcimport share.
# shellcheck shell=bash

# record FILE ARGUMENTS...: perf record on the timer, which leaves nothing in ~/.debug.
record() {
	perf record -q -N --no-bpf-event -o "$@"
}

need_perf() {
	need_program perf
	record /dev/null -B -e cpu-clock:u true 2>/dev/null || skip "perf cannot record here"
}

# perf_symbols FILE IMAGE: "SYMBOL SAMPLES" for each of the image's symbols, as perf report has it.
# PLT stubs and start-up code are left out: perf misnames them.
perf_symbols() {
	perf report -i "$1" --stdio --no-children -g none -n --sort dso,sym 2>/dev/null |
		awk -v image="$2" '$3 == image && $5 ~ /^[a-zA-Z][^@]*$/ { print $5, $2 }' | sort
}

# imported_symbols IMAGE: the same from the current session.
imported_symbols() {
	pcreport -l --format=json | jq -r --arg image "$1" '
		[.rows[] | select((.image | endswith("/" + $image)) and (.symbol | test("^[a-zA-Z][^@]*$")))] |
		group_by(.symbol)[] |
		"\(.[0].symbol) \(map(.samples[0]) | add)"' | sort
}

# assert_symbols_match FILE IMAGE
assert_symbols_match() {
	local expected
	expected=$(perf_symbols "$1" "$2")
	assert_contains "$expected" 'leaf ' && assert_equal "$(imported_symbols "$2")" "$expected"
}

total_samples() {
	pcreport --format=json "$@" | jq '[.events[].samples] | add'
}
