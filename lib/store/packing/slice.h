/*
 * A slice's data: its tasks, stack tree, counts, losses, locks and paths, as packed columns of
 * varints. docs/sessions.md gives the format. Its details are a second value: see details.h.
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
	/*
	 * Replaces the tally's counts with the next ones, and adds nothing else. False at the end.
	 */
	bool (*refill)(struct count_supply *supply);
};

struct task_total {
	struct task_total_key {
		uint32_t task;
		uint32_t event; /* TALLY_NONE for the task of a lock or a path */
	} key;
	uint64_t samples, period;
};

/* Adds the tally's entries to a table of struct task_total. */
void task_totals_add(struct table *totals, const struct tally *tally);

/* All zeroes is ready to be filled. */
struct packed_slice {
	/* The tally's numbers of the images that the data refers to, in its order. */
	number_list images;
	struct buffer data;
	struct buffer details; /* empty if they would add nothing */
	struct table task_totals;
	int64_t counts, tasks, detail_entries; /* how many of each were stored */
	int64_t earliest, latest;              /* the span of the slice and its moments together */
};

void packed_slice_free(struct packed_slice *packed);

/*
 * Packs the tally, all of which belongs to `run`. `more` may be NULL, and must be if there are
 * moments.
 */
bool slice_pack(struct codec *codec, const struct tally *tally, struct count_supply *more,
		const struct run *run, struct packed_slice *packed, struct error *err);

/* What is taken from a slice. Zeroes, but for `parts`, take it whole. */
struct slice_filter {
	uint32_t parts; /* enum session_part */
	/*
	 * The counts can be read in several shares, into one tally. Equal keys are in the same
	 * share, and losses, locks and paths in the first.
	 */
	uint32_t share, shares;
	const struct table *forgotten;    /* the processes that lose their ids, as uint32_t */
	const struct table *kept_threads; /* if set, all other threads lose their ids */
	/* If `cut`, only the counts from `since` up to `until` are taken. */
	bool cut, only_counts;
	int64_t since, until;
};

/* Where unpacked data goes. */
struct slice_target {
	struct tally *tally;
	uint32_t run; /* in the tally */
	struct slice_filter filter;
	const number_list *images; /* the tally's number for each of the slice's */
	int64_t start, end;        /* of the slice */
	struct cursor details;     /* empty if there are none, or they are not needed */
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
