/*
 * Choosing among slices that hold the same samples, so that several sessions add up to the truth.
 */
#pragma once

#include "lib/store/reader.h"
#include "lib/store/rows/rows.h"

struct listed_slice {
	struct session_slice slice;
	struct slice_row row;
	size_t file;
	const char *path; /* of that file */
};

typedef VECTOR(struct listed_slice) slice_list;

/*
 * Leaves each sample in one slice, and the slices in the order of time. The runs are the tally's.
 */
bool duplicates_remove(slice_list *slices, struct tally *tally, struct error *err);
