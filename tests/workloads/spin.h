/* Burning a known amount of CPU time, however busy the machine is. */
#pragma once

#include <stdint.h>
#include <time.h>

static inline double thread_seconds(void)
{
	struct timespec now;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
	return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

/*
 * Spins inside the calling function, and returns the CPU seconds that it really took. When a
 * hypervisor pauses the machine, the thread's clock may go on, though no timer can tick. So a
 * round that takes far longer than the one before does not count in full.
 */
static inline __attribute__((always_inline)) double spin(double seconds)
{
	double last = thread_seconds(), latest_round = 0, taken = 0;

	do {
		for (uint32_t i = 0; i < 300000; i++)
			__asm__ volatile("");
		const double now = thread_seconds(), most = 4 * latest_round + 0.002;

		latest_round = now - last < most ? now - last : most;
		taken += latest_round;
		last = now;
	} while (taken < seconds);
	return taken;
}

#ifdef __clang__
#define DISTINCT __attribute__((noinline))
#else
#define DISTINCT __attribute__((noipa))
#endif

/* Defines `double name(double seconds)`, which is never inlined, cloned or merged. */
#define SPINNER(name)                                                                              \
	DISTINCT double name(double seconds)                                                       \
	{                                                                                          \
		return spin(seconds);                                                              \
	}
