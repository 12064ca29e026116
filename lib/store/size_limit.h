/* Keeping a session, side files included, within a number of bytes. */
#pragma once

#include "lib/store/rows.h"

/* Has SQLite keep its log within the share that the limit leaves for it. 0 is no limit. */
void size_limit_configure(struct database *db, uint64_t limit);
/*
 * Coarsens, then drops the oldest slices, until the session fits. `run` is kept even if empty.
 * `generation` grows when names go. Fails if a reader keeps the log from shrinking.
 */
bool size_limit_enforce(struct database *db, struct codec *codec, uint64_t limit, int64_t run,
			uint64_t *generation, struct error *err);
