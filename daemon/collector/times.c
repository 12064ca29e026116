/* From the records' clock to Unix time. */
#include <stdlib.h>

#include "daemon/collector/attribution.h"
#include "daemon/collector/collector_state.h"
#include "lib/base/clock.h"
#include "lib/store/limits.h"

/* The two clocks run at one rate, so a larger change in their difference is a step. */
#define SMALLEST_STEP (MILLISECOND / 2)
#define QUICK_READING (MILLISECOND / 20)

enum {
	MOST_READINGS = 8
};

/* The wall clock less the monotonic clock. It is measured again if the thread was interrupted. */
static int64_t compare_clocks(void)
{
	for (uint32_t reading = 1;; reading++) {
		const int64_t before = clock_monotonic(), wall = clock_wall();

		if (clock_monotonic() - before < QUICK_READING || reading == MOST_READINGS)
			return wall - before;
	}
}

void collector_set_clock(struct collector *collector, int64_t offset)
{
	collector->clock_offset = offset;
	collector->knows_clock = true;
}

/*
 * If the wall clock steps during a slice, the slice is dated by its end. The times of the samples
 * that it already has are therefore shifted by the same step.
 */
void follow_wall_clock(struct collector *collector)
{
	if (!collector->processes.live)
		return;
	const int64_t offset = compare_clocks();
	const int64_t step = offset - collector->clock_offset;

	if (llabs(step) < SMALLEST_STEP)
		return;
	VECTOR_EACH(moment, &collector->slice.tally.moments)
		moment->time += step;
	collector_set_clock(collector, offset);
}

int64_t collector_unix_time(const struct collector *collector, int64_t time)
{
	int64_t sum;

	if (!time || !collector->knows_clock ||
	    __builtin_add_overflow(time, collector->clock_offset, &sum))
		return 0;
	return sum == session_clamp_time(sum) ? sum : 0;
}
