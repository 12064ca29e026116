/*
 * A slice's data: its tasks, stack tree, counts, losses, locks and paths, as packed columns of
 * varints. docs/sessions.md gives the format.
 *
 * A slice refers to nothing outside itself but a list of images. So the writer keeps no table that
 * grows, a range of time costs only the slices in it, and dropping a slice frees all that it held.
 */
#pragma once

#include "lib/base/parse.h"
#include "lib/store/packing/columns.h"
#include "lib/store/tally.h"

/* Sessions store these numbers. */
enum slice_column {
	COLUMN_TASKS,
	COLUMN_LOSSES,
	COLUMN_GROUPS,
	COLUMN_OFFSETS,
	COLUMN_SAMPLES,
	COLUMN_PERIODS,
	COLUMN_CALLERS,
	COLUMN_SITES,
	COLUMN_FRAME_CALLERS,
	COLUMN_FRAME_SITES,
	COLUMN_LOCKS,
	COLUMN_PATHS,
	SLICE_COLUMNS
};

/* How a caller is stored: one of these, or CALLER_FRAME plus a distance back among the frames. */
enum {
	CALLER_NONE,
	CALLER_TRUNCATED,
	CALLER_FRAME
};

/* For a slice whose counts would take too much memory at once. */
struct count_supply {
	/* Replaces the tally's counts with the next ones, and adds nothing else. False at the end.
	 */
	bool (*refill)(struct count_supply *supply);
	int64_t replaced; /* how many counts have come and gone */
	uint64_t replaced_samples;
};

/*
 * Packs the tally, all of which belongs to one run of `event_count` events. `images` gets the
 * tally's numbers of the images that the data refers to, in the data's order. `more` may be NULL.
 */
bool slice_pack(struct codec *codec, const struct tally *tally, struct count_supply *more,
		size_t event_count, number_list *images, struct buffer *data, struct error *err);

/* What is taken from a slice. Zeroes, but for `parts`, take it whole. */
struct slice_filter {
	uint32_t parts; /* enum session_part */
	/*
	 * The counts can be read in several shares, into one tally. Equal keys are in the same
	 * share, and losses, locks and paths in the first.
	 */
	uint32_t share, shares;
	const struct table *forgotten; /* the processes that lose their ids, as uint32_t */
};

/* Where unpacked data goes. */
struct slice_target {
	struct tally *tally;
	uint32_t run; /* in the tally */
	struct slice_filter filter;
	const number_list *images; /* the tally's number for each of the slice's */
};

enum unpack_result {
	UNPACK_DONE,
	UNPACK_DAMAGED,
	UNPACK_TOO_LARGE, /* the tally has outgrown the limits */
};

/* Adds untrusted data to the tally, which stays consistent even on failure. */
enum unpack_result slice_unpack(struct codec *codec, struct cursor data,
				const struct slice_target *target);

/* The stored order of a lock's and a path's figures, for use inside an array's braces. */
#define LOCK_FIGURE_FIELDS(figures)                                                                \
	&(figures)->contentions_sampled, &(figures)->contentions, &(figures)->wait_ns,             \
		&(figures)->max_wait_ns, &(figures)->acquisitions_sampled,                         \
		&(figures)->acquisitions, &(figures)->holds, &(figures)->hold_ns,                  \
		&(figures)->max_hold_ns
#define PATH_FIGURE_FIELDS(figures)                                                                \
	&(figures)->count, &(figures)->discarded, &(figures)->total_ns, &(figures)->min_ns,        \
		&(figures)->max_ns, &(figures)->byte_count, &(figures)->bytes,                     \
		&(figures)->min_bytes, &(figures)->max_bytes
