/* Counter values, and the estimate for an event that had its counter only part of the time. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "lib/base/vector.h"

/* As read() gives it. */
struct reading {
	uint64_t value, enabled_ns, running_ns;
};

/* One line of the output. */
struct count_row {
	const char *event;
	int32_t owner;        /* the CPU or thread, when those are separated */
	struct reading total; /* its value is scaled */
};

typedef VECTOR(struct count_row) count_rows;

/* Scales `reading` up to its whole time, and adds it to `total`. */
void reading_add_scaled(struct reading *total, struct reading reading);
/* Whether the event had a counter for all of its time. */
bool reading_is_whole(struct reading reading);
