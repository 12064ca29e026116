/* Counts by time, at any step. A query fills it as slices are read, so no moment has to be kept. */
#pragma once

#include "lib/store/tally.h"

struct timeline_bin {
	struct timeline_bin_key {
		/* One step; or, for data with no finer time, the whole slice that it is in. */
		int64_t start, end;
		struct tally_count_key count; /* its task has whatever the query's parts ask for */
	} key;
	uint64_t samples, period;
};

struct session_timeline {
	int64_t step;    /* nanoseconds; at least a millisecond */
	bool by_address; /* otherwise a bin's offset is 0 and its caller TALLY_NONE */
	/*
	 * The reader sets these two. Steps are counted from `origin`: since:, or the session's
	 * start.
	 */
	int64_t origin;
	struct table bins; /* of struct timeline_bin, in no order; for the caller to free */
};

/* Adds the tally's moments from number `first` on. False if there would be too many bins. */
bool session_timeline_add(struct session_timeline *timeline, const struct tally *tally,
			  size_t first);
