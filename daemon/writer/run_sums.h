/*
 * The properties of a run that add up over its slices, such as how long locks were watched. When a
 * session is removed under the collector, its successor must not count the slices that went with
 * it.
 */
#pragma once

#include "lib/store/run.h"

enum {
	RUN_SUM_COUNT = 3
};

/* All zeroes at the start of a run. Each figure is by the collector's own count. */
struct run_sums {
	uint64_t latest[RUN_SUM_COUNT], stored[RUN_SUM_COUNT], gone[RUN_SUM_COUNT];
};

/* Takes the sums from a new copy of the collector's run, and leaves there the session's part. */
void run_sums_update(struct run_sums *sums, struct run *run);
/* The latest slice is in the session. */
void run_sums_note_stored(struct run_sums *sums);
/* What was stored is gone. */
void run_sums_restart(struct run_sums *sums, struct run *run);
