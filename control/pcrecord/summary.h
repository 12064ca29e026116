/* What pcrecord says when a recording is over. */
#pragma once

#include "control/pcrecord/destination.h"

/* Sums over the runs so far. All zeroes may be freed. */
struct summary {
	uint64_t runs, samples, lost;
	int64_t elapsed, shortest, longest;
	uint64_t timed_runs; /* those whose user and system time are known */
	int64_t user, system;
	bool watched_locks;
	process_id_list survivors; /* what the last run's command left running */
};

/* Locks and paths are measured even where nothing is sampled. */
bool summary_has_data(const struct summary *summary, const struct request *request);
/* `kept` is false if the recording was discarded in favour of the one before. */
void summary_print(const struct summary *summary, const struct destination *destination, bool kept);
