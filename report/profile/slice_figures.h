/*
 * Locks and paths have no times of their own, but each slice has its own figures for them. This
 * keeps those apart while the sessions are read, for a report that selects a range afterwards.
 */
#pragma once

#include "lib/store/reader.h"

struct lock_in_slice {
	int64_t start, end; /* Unix nanoseconds */
	uint32_t lock;      /* in the tally's locks */
	struct lock_figures figures;
};

struct path_bucket {
	uint64_t number, count;
};

/* As struct path_figures, with only those buckets of the histogram that are not empty. */
struct path_in_slice {
	int64_t start, end;
	uint32_t path; /* in the tally's paths */
	uint64_t count, discarded, total_ns, min_ns, max_ns;
	uint64_t byte_count, bytes, min_bytes, max_bytes;
	size_t first_bucket, bucket_count;
};

/* All zeroes is empty. */
struct slice_figures {
	VECTOR(struct session_slice) spans; /* every slice that was read */
	VECTOR(struct lock_in_slice) locks;
	VECTOR(struct path_in_slice) paths;
	VECTOR(struct path_bucket) buckets;
	struct table lock_sums, path_sums; /* the tally's tables, while it is being read */
};

void slice_figures_begin(struct slice_figures *figures);
/* After each slice: takes its locks and paths out of the tally. */
void slice_figures_take(struct slice_figures *figures, struct tally *tally,
			const struct session_slice *slice);
/* After the last: gives the tally their sums. */
void slice_figures_end(struct slice_figures *figures, struct tally *tally);
void slice_figures_free(struct slice_figures *figures);
