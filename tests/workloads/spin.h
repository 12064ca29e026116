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

/* Spins inside the calling function, and returns the CPU seconds that it really took. */
static inline __attribute__((always_inline)) double spin(double seconds)
{
	const double start = thread_seconds();
	double taken;

	do {
		for (uint32_t i = 0; i < 300000; i++)
			__asm__ volatile("");
		taken = thread_seconds() - start;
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
