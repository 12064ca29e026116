/* Merging old slices into longer ones. */
#pragma once

#include "lib/store/rows/rows.h"

enum {
	COARSEN_WORK = 1 << 19 /* about as many entries as one call reads */
};

/*
 * Does a bounded amount of merging, oldest first, inside the caller's transaction, and returns the
 * work done: from COARSEN_WORK on, it was cut short. A `speedup` above 1 makes slices age that many
 * times faster.
 */
int64_t coarsen(struct database *db, struct codec *codec, int64_t speedup);
