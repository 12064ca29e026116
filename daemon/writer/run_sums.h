/*
 * Some properties of a run add up over its slices (enum run_sum). If the session is removed during
 * the run, the slices that it held are gone, and the new session must not count their part.
 */
#pragma once

#include "lib/store/run.h"

/* All zeroes at the start of a run. Each figure is by the collector's own count. */
struct run_sums {
	int64_t latest[RUN_SUMS], stored[RUN_SUMS], gone[RUN_SUMS];
};

/* Takes the sums from a new copy of the collector's run, and leaves there the session's part. */
void run_sums_update(struct run_sums *sums, struct run *run);
/* The latest slice is in the session. */
void run_sums_note_stored(struct run_sums *sums);
/* What was stored is gone. */
void run_sums_restart(struct run_sums *sums, struct run *run);
