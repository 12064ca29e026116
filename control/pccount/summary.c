#include "control/pccount/summary.h"

#include "events/builtin.h"
#include "lib/base/clock.h"
#include "lib/base/memory.h"

/* These stand for a time in nanoseconds, in place of an event's name. */
#define ELAPSED "elapsed"
#define CPU_TIME "CPU time"

/* A rate is shown when both of its parts were counted. */
static const struct rate {
	const char *part, *whole;
	double scale;
	const char *words;
} rates[] = {
	{ CPU_TIME, ELAPSED, 1, "CPUs busy" },
	{ EVENT_CYCLES, CPU_TIME, 1, "GHz while running" },
	{ EVENT_INSTRUCTIONS, EVENT_CYCLES, 1, "instructions per cycle" },
	{ "STALLED_CYCLES_FRONTEND", EVENT_CYCLES, 100, "% of cycles waiting for instructions" },
	{ "STALLED_CYCLES_BACKEND", EVENT_CYCLES, 100, "% of cycles waiting for data" },
	{ "BRANCH_MISSES", "BRANCH_INSTRUCTIONS", 100, "% of branches mispredicted" },
	{ "CACHE_MISSES", "CACHE_REFERENCES", 100, "% of cache accesses missed" },
	{ "L1_DCACHE_LOAD_MISSES", "L1_DCACHE_LOADS", 100, "% of level 1 data reads missed" },
	{ "LLC_LOAD_MISSES", "LLC_LOADS", 100, "% of last-level reads missed" },
	{ "CONTEXT_SWITCHES", ELAPSED, 1e9, "context switches per second" },
	{ "CPU_MIGRATIONS", ELAPSED, 1e9, "migrations per second" },
	{ "PAGE_FAULTS", ELAPSED, 1e9, "page faults per second" },
};

static double seconds(int64_t nanoseconds)
{
	return (double)nanoseconds / (double)SECOND;
}

void count_add_times(struct buffer *out, const struct count_times *times)
{
	buffer_printf(out, "Time\n\t%14.6f seconds elapsed\n", seconds(times->elapsed));
	if (times->has_cpu_times)
		buffer_printf(out, "\t%14.6f seconds user\n\t%14.6f seconds system\n",
			      seconds(times->user), seconds(times->system));
}

static bool find_total(const count_rows *rows, const char *event, double *total)
{
	bool counted = false;

	*total = 0;
	VECTOR_EACH(row, rows) {
		if (!strcmp(row->event, event) && row->total.running_ns) {
			*total += (double)row->total.value;
			counted = true;
		}
	}
	return counted;
}

static bool find_figure(const count_rows *rows, const struct count_times *times, const char *name,
			double *figure)
{
	if (!strcmp(name, ELAPSED)) {
		*figure = (double)times->elapsed;
		return true;
	}
	if (strcmp(name, CPU_TIME) != 0)
		return find_total(rows, name, figure);
	if (times->whole_cpus)
		return false;
	if (find_total(rows, EVENT_TIMER, figure) || find_total(rows, "TASK_CLOCK", figure))
		return true;
	*figure = (double)(times->user + times->system);
	return times->has_cpu_times;
}

void count_add_rates(struct buffer *out, const count_rows *rows, const struct count_times *times)
{
	const char *heading = "Rates\n";

	for (const struct rate *rate = rates; rate < rates + COUNT_OF(rates); rate++) {
		double part, whole;

		if (!find_figure(rows, times, rate->part, &part) ||
		    !find_figure(rows, times, rate->whole, &whole) || whole <= 0)
			continue;
		/* Cycles in user code alone, over all of the CPU time, are not a clock rate. */
		if (times->user_code_only && !strcmp(rate->whole, CPU_TIME))
			continue;
		buffer_printf(out, "%s\t%14.2f %s\n", heading, rate->scale * part / whole,
			      rate->words);
		heading = "";
	}
}

void count_add_omissions(struct buffer *out, const omission_list *omissions)
{
	if (omissions->count)
		buffer_add_text(out, "Left out\n");
	VECTOR_EACH(omission, omissions)
		buffer_printf(out, "\t%s: %s\n", omission->what, omission->why);
}
