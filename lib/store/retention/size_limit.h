/* Keeping a session, side files included, within a number of bytes. */
#pragma once

#include "lib/store/retention/sweep.h"
#include "lib/store/writer.h"

struct size_limit {
	uint64_t bytes;      /* 0 for no limit */
	uint64_t generation; /* grows when names are dropped */
	double turnover; /* the share of the data that was dropped since symbols were last swept */
	uint64_t used_before; /* the main file's bytes in use after the last call */
	bool keep_steps;      /* slices would not merge but for the limit */
	bool shrinking;       /* room is being made */
	struct symbol_sweep sweep;
};

/* Has SQLite keep its log within the share that the limit leaves for it. */
void size_limit_configure(struct size_limit *limit, struct database *db,
			  const struct session_options *options);
void size_limit_free(struct size_limit *limit);

/*
 * Coarsens, then drops the oldest slices, for a bounded time. `run` is kept even if empty. It drops
 * names that no stored slice uses, so no slice may be waiting whose names have been stored.
 */
bool size_limit_enforce(struct size_limit *limit, struct database *db, struct codec *codec,
			int64_t run, struct error *err);
/*
 * Fails, as the above does, if the session is too large and a reader keeps its log from emptying.
 */
bool size_limit_check_log(const struct size_limit *limit, struct database *db, struct error *err);
