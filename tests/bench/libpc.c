/* What a libpc measurement costs, beside the clock readings that it cannot do without. */
#include <stdlib.h>

#include "lib/base/clock.h"
#include "lib/pc/machine.h"
#include "lib/pc/pcprof/pc.h"

PC_DEFINE(PC_EMPTY, "empty");

enum {
	ROUNDS = 301,
	PAIRS = 10000
};

static void read_fenced(void)
{
	for (uint32_t i = 0; i < PAIRS; i++) {
		read_cycles();
		read_cycles();
	}
}

static void read_system_clock(void)
{
	for (uint32_t i = 0; i < PAIRS; i++) {
		clock_read(CLOCK_MONOTONIC);
		clock_read(CLOCK_MONOTONIC);
	}
}

static void start_and_stop(void)
{
	for (uint32_t i = 0; i < PAIRS; i++) {
		INIT_PC(t);
		pc_stop(&t, PC_EMPTY);
	}
}

static void start_and_count_bytes(void)
{
	for (uint32_t i = 0; i < PAIRS; i++) {
		INIT_PC(t);
		pc_bytes(&t, i, PC_EMPTY);
	}
}

static struct {
	const char *name;
	void (*run)(void);
	double nanoseconds[ROUNDS];
} cases[] = {
	{ .name = "two fenced clock reads", .run = read_fenced },
	{ .name = "two clock_gettime calls", .run = read_system_clock },
	{ .name = "pc_start and pc_stop", .run = start_and_stop },
	{ .name = "pc_start and pc_bytes", .run = start_and_count_bytes },
};

static int compare(const void *a, const void *b)
{
	return (*(const double *)a > *(const double *)b) -
	       (*(const double *)a < *(const double *)b);
}

int main(void)
{
	const size_t count = sizeof cases / sizeof *cases;

	for (uint32_t round = 0; round < ROUNDS; round++) {
		for (size_t i = 0; i < count; i++) {
			const int64_t start = clock_read(CLOCK_THREAD_CPUTIME_ID);

			cases[i].run();
			cases[i].nanoseconds[round] =
				(double)(clock_read(CLOCK_THREAD_CPUTIME_ID) - start) / PAIRS;
		}
	}
	printf("%-24s %9s %15s %6s\n", "", "median ns", "quartiles", "ratio");
	for (size_t i = 0; i < count; i++) {
		double *times = cases[i].nanoseconds;

		qsort(times, ROUNDS, sizeof *times, compare);
		printf("%-24s %9.1f %7.1f %7.1f %6.2f\n", cases[i].name, times[ROUNDS / 2],
		       times[ROUNDS / 4], times[3 * ROUNDS / 4],
		       times[ROUNDS / 2] / cases[0].nanoseconds[ROUNDS / 2]);
	}
	puts("Target: pc_start and pc_stop at a ratio of at most 1.3");
	return 0;
}
