/*
 * Works in in_burst() for the first tenth of every millisecond, and prints that share of its time.
 */
#include <stdio.h>

#include "tests/workloads/spin.h"

static inline __attribute__((always_inline)) int is_burst(void)
{
	struct timespec now;

	for (int i = 0; i < 4000; i++)
		__asm__ volatile("");
	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_nsec % 1000000 < 100000;
}

DISTINCT static long in_burst(void)
{
	long steps = 1;

	while (is_burst())
		steps++;
	return steps;
}

DISTINCT static long between_bursts(void)
{
	long steps = 1;

	while (!is_burst())
		steps++;
	return steps;
}

int main(void)
{
	long bursts = 0, others = 0;

	while (thread_seconds() < 2) {
		bursts += in_burst();
		others += between_bursts();
	}
	printf("%f\n", (double)bursts / (double)(bursts + others));
	return 0;
}
