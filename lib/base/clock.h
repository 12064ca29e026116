/* Times are nanoseconds in an int64_t. */
#pragma once

#include <stdint.h>
#include <time.h>

#define MILLISECOND INT64_C(1000000)
#define SECOND INT64_C(1000000000)

static inline int64_t clock_from_timespec(struct timespec time)
{
	return time.tv_sec * SECOND + time.tv_nsec;
}

static inline struct timespec clock_to_timespec(int64_t time)
{
	return (struct timespec){ .tv_sec = time / SECOND, .tv_nsec = time % SECOND };
}

static inline int64_t clock_read(clockid_t clock)
{
	struct timespec now = { 0 };

	clock_gettime(clock, &now);
	return clock_from_timespec(now);
}

/* How far this process's time namespace has set CLOCK_MONOTONIC ahead of the kernel's own. */
extern int64_t clock_namespace_offset;

/* The clock by which the kernel stamps records, whatever the time namespace. */
static inline int64_t clock_monotonic(void)
{
	return clock_read(CLOCK_MONOTONIC) - clock_namespace_offset;
}

/* Since the Unix epoch. */
static inline int64_t clock_wall(void)
{
	return clock_read(CLOCK_REALTIME);
}
