/* How lock data was collected, and the rates that follow from a lock's figures. */
#pragma once

#include "report/views/locks/kind.h"

/* What a profile's runs say about their collection. */
struct lock_collection {
	text_list samplings; /* each "THRESHOLD,ACQUIRE_RATE,CONTENTION_RATE" */
	uint32_t cpus;       /* the most in any run */
	uint64_t duration_ns, acquisitions_ns, lost;
	double cpu_ns; /* the CPU time there was to spend */
};

/* Adds to a collection that starts as zeroes. The caller frees its `samplings`. */
void lock_collection_read(struct lock_collection *collection, const struct profile *profile);

/* Each is NAN where it was not measured, or means nothing. */
struct lock_rates {
	double per_second, mean_wait_ns, spin_percent;
	double acquisitions, collision_percent, mean_hold_ns, max_hold_ns;
};

struct lock_rates lock_rates_of(const struct lock_collection *collection,
				const struct lock_kind *kind, const struct lock_figures *figures);

/* How many samples of equal waits would measure the total wait as well as these figures do. */
double lock_effective_samples(const struct lock_figures *figures);
