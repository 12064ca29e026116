/* What follows the table of counts: the time taken, rates, and what could not be counted. */
#pragma once

#include "control/pccount/reading.h"
#include "events/events.h"
#include "lib/base/buffer.h"

/* In nanoseconds. */
struct count_times {
	int64_t elapsed;
	int64_t user, system; /* known only for a command that has ended */
	bool has_cpu_times;
	bool whole_cpus; /* the clocks then count idle time too */
	bool user_code_only;
};

void count_add_times(struct buffer *out, const struct count_times *times);
/* Rows of one event, such as those of several CPUs, are added together first. */
void count_add_rates(struct buffer *out, const count_rows *rows, const struct count_times *times);
void count_add_omissions(struct buffer *out, const omission_list *omissions);
