/* The events that the kernel itself defines, which need no table for the CPU. */
#pragma once

#include <stddef.h>
#include <stdint.h>

enum {
	/* 997 Hz: a millisecond would keep step with the kernel's tick and with most timers. */
	DEFAULT_TIMER_PERIOD = 1003003,
	/* The kernel silently lengthens shorter periods. */
	SHORTEST_TIMER_PERIOD = 10000,
	DEFAULT_HARDWARE_COUNT = 100003,
	LEAST_HARDWARE_COUNT = 500,
};

#define EVENT_DEFAULT "default"
#define EVENT_CYCLES "CPU_CLK_UNHALTED"
#define EVENT_INSTRUCTIONS "RETIRED_INSTRUCTIONS"
#define EVENT_TIMER "CPU_CLOCK"

struct builtin_event {
	const char *name;
	const char *aliases[3];
	const char *description;
	uint32_t type;
	uint64_t config;
	uint64_t least_count;
	uint64_t default_count; /* 0 if it follows the CPU's speed */
};

extern const struct builtin_event builtin_events[];
extern const size_t builtin_event_count;

/* By its name or an alias; NULL if there is none. */
const struct builtin_event *builtin_event_find(const char *name);
