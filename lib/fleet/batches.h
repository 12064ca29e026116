/*
 * A batch is the sum of consecutive slices of one run, and the unit that is counted exactly once.
 *
 * Its rows carry a random id, and are sent before the row in `batches` that names that id. So the
 * rows of a push that broke off are never read, and a retry is simply a new batch. Where the slice
 * ranges of batches overlap, push and pull agree on which of them count: see batches_keep_valid.
 */
#pragma once

#include "lib/base/vector.h"
#include "lib/store/reader.h"

struct batch {
	struct session_slice range;
	uint64_t id;
	uint64_t entries;  /* how many rows it has */
	bool timed;        /* its counts have their moments */
	uint64_t checksum; /* as entries_checksum */
};

typedef VECTOR(struct batch) batch_list;
typedef VECTOR(struct session_slice) range_list;

/* Sorts by run and sequence, and removes each batch that overlaps an earlier or a wider one. */
void batches_keep_valid(batch_list *batches);

/*
 * Appends the ranges that a push must send, given one run's local slices and its valid batches,
 * both in sequence. Slices are joined while they start within one `step`. A slice that the server
 * has in part is sent with as many neighbours as it takes to supersede whole batches. Returns the
 * number of slices for which that is impossible, because the neighbours are gone.
 */
size_t batches_plan(const struct session_slice *slices, size_t slice_count,
		    const struct batch *batches, size_t batch_count, int64_t step,
		    range_list *plan);

/* Widens `range` to hold `more`. */
void range_extend(struct session_slice *range, const struct session_slice *more);
/* For qsort, of anything that begins with a range: by run, then sequence, the wider first. */
int range_compare(const void *left, const void *right);
