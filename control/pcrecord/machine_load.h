/* How busy other work kept the machine during a run. Comparisons allow for it. */
#pragma once

#include <stdint.h>

/* Nanoseconds, summed over all CPUs. All are 0 if procfs does not tell. */
struct machine_times {
	uint64_t busy, idle;
	uint64_t own; /* the recorder's part of `busy` */
};

struct machine_times machine_times_now(void);
/* The percentage of the CPUs' time since `began` that neither we nor the command have used. */
int64_t machine_load_percent(const struct machine_times *began, int64_t command_time);
