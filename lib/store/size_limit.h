/* Keeping a session, side files included, within a number of bytes. */
#pragma once

#include "lib/store/rows.h"

struct size_limit {
	uint64_t bytes;      /* 0 for no limit */
	uint64_t generation; /* grows when names are dropped */
	double turnover; /* the share of the data that was dropped since symbols were last swept */
};

/* Has SQLite keep its log within the share that the limit leaves for it. */
void size_limit_configure(struct size_limit *limit, struct database *db, uint64_t most);
/*
 * Coarsens, then drops the oldest slices, until the session fits. `run` is kept even if empty.
 * Fails if a reader keeps the log from shrinking.
 */
bool size_limit_enforce(struct size_limit *limit, struct database *db, struct codec *codec,
			int64_t run, struct error *err);
