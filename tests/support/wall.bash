# For tests of --wall.
# shellcheck shell=bash

# ms_in PATTERN [PCREPORT ARGUMENTS...]: the elapsed milliseconds of the stacks that match.
ms_in() {
	pcreport --format=folded event:WALL_CLOCK "${@:2}" |
		awk -v pattern="$1" '$0 ~ pattern { sum += $NF } END { print sum + 0 }'
}

# ms_between FROM TO PATTERN [ARGUMENTS...]: the same, in seconds from when sampling began, which on
# a busy machine is well after the session did.
ms_between() {
	local began
	began=$(pcreport since:+0s | sed -n 's/^Covering.* from +\{0,1\}\([0-9.]*\)s to .*/\1/p')
	ms_in "${@:3}" "since:+$(awk "BEGIN { print $began + $1 }")s" \
		"until:+$(awk "BEGIN { print $began + $2 }")s"
}

# assert_stopwatch FILE PERCENT: each function in FILE has the seconds that stand beside it.
assert_stopwatch() {
	local name seconds
	[[ -s $1 ]] || complain "the workload printed nothing" || return
	while read -r name seconds; do
		echo "$name" >&2
		assert_between "$(ms_in ";main;(.*;)?${name}[; ]")" \
			"$(awk "BEGIN { print $seconds * 10 * (100 - $2) }")" \
			"$(awk "BEGIN { print $seconds * 10 * (100 + $2) }")" || return
	done <"$1"
}

# all_asleep PID THREADS
all_asleep() {
	[[ $(cat /proc/"$1"/task/*/status | grep -c '^State:.S') == "$2" ]]
}
