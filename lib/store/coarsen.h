/* Merging old slices into longer ones. */
#pragma once

#include "lib/store/rows.h"

/*
 * Does a bounded amount of merging, oldest first, inside the caller's transaction, and says whether
 * there was any to do. A `haste` above 1 makes slices age that many times faster.
 */
bool coarsen(struct database *db, struct codec *codec, int64_t haste);
