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
 * When a hypervisor pauses the machine, the thread's clock may go on, though no timer can tick. So
 * a lap that takes far longer than the one before does not count in full.
 */
struct stopwatch {
	double read_at, lap, taken;
};

static inline int stopwatch_is_below(struct stopwatch *watch, double seconds)
{
	const double now = thread_seconds(), most = 4 * watch->lap + 0.002;

	watch->lap = now - watch->read_at < most ? now - watch->read_at : most;
	watch->read_at = now;
	watch->taken += watch->lap;
	return watch->taken < seconds;
}

/* Repeats the statement that follows until it has had that much CPU time. */
#define FOR_SECONDS(seconds)                                                                       \
	for (struct stopwatch watch = { thread_seconds(), 0, 0 };                                  \
	     stopwatch_is_below(&watch, seconds);)

/* Spins inside the calling function, and returns the CPU seconds that it really took. */
static inline __attribute__((always_inline)) double spin(double seconds)
{
	struct stopwatch watch = { thread_seconds(), 0, 0 };

	do {
		for (uint32_t i = 0; i < 300000; i++)
			__asm__ volatile("");
	} while (stopwatch_is_below(&watch, seconds));
	return watch.taken;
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
