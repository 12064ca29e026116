/* What pcrecord says when a recording is over. */
#pragma once

#include "control/pcrecord/destination.h"

/* Sums over the runs so far. All zeroes may be freed. */
struct summary {
	uint64_t runs, samples, lost;
	uint64_t dropped; /* how many samples were dropped to stay under --max-size */
	/*
	 * The times leave out a repeat that failed or was interrupted, unless it is the only one.
	 */
	uint64_t timed_runs;
	int64_t elapsed, shortest, longest, user, system;
	int64_t sample_time; /* about how much CPU time one sample stands for; 0 if unknown */
	bool lacks_cpu_times;
	bool has_data; /* whether any samples, locks or paths were recorded */
	bool samples_kernel;
	bool watched_locks;
	process_id_list survivors; /* what the last run's command left running */
};

/* `kept` is false if the recording was discarded in favour of the one before. */
void summary_print(const struct summary *summary, const struct destination *destination, bool kept);
