/*
 * A slice's details: how its counts divide among threads, CPUs, states and milliseconds.
 *
 * They are packed apart from the counts, so a report that needs none never reads them. Each entry
 * points at one stored count and takes some of its samples. Entries are grouped by thread, CPU and
 * state, and are in the order of time within a group. A busy thread's time step is then nearly
 * always the same and compresses to almost nothing, and a sample costs little more than its count's
 * number.
 *
 * Samples and periods are stored as their difference (by exclusive or) from a guess that both sides
 * can make, and a column's trailing zeroes are left out. docs/sessions.md gives the columns.
 */
#pragma once

#include "lib/store/packing/slice.h"

/* Sessions store these numbers. */
enum detail_column {
	DETAIL_TEXTS,
	DETAIL_THREADS,
	DETAIL_LOCK_OWNERS,
	DETAIL_PATH_OWNERS,
	DETAIL_GROUPS,
	DETAIL_COUNTS_LOW,
	DETAIL_COUNTS_HIGH,
	DETAIL_STEPS,
	DETAIL_LENGTHS,
	DETAIL_SAMPLES,
	DETAIL_PERIODS,
	DETAIL_COLUMNS
};

/* The part of a stored count that no entry of the details has taken yet. */
struct remainder {
	uint64_t samples, period;
};

static inline uint64_t guess_samples(const struct remainder *left, bool timed)
{
	return timed ? 1 : left->samples;
}

static inline uint64_t guess_period(const struct remainder *left, uint64_t samples)
{
	return samples >= left->samples ? left->period : left->period / left->samples * samples;
}

struct details_packer {
	const struct tally *tally;
	struct buffer columns[DETAIL_COLUMNS];
	struct table texts, threads;
	int64_t phase, first_tick; /* times are `phase` plus a whole number of milliseconds */
	int64_t entries, earliest, latest;
	const char *fault;
};

void details_packer_init(struct details_packer *packer, const struct tally *tally,
			 const struct run *run);
void details_packer_free(struct details_packer *packer);
/*
 * Packs the tally's present counts. Count N went into the stored count `first + stored_as[N]`, and
 * `sums`, which is used up, holds the stored counts from `first` on.
 */
void details_pack_counts(struct details_packer *packer, const uint32_t *stored_as, uint32_t first,
			 struct remainder *sums);
/* Call it for each lock and each path, in the order in which they are stored. */
void details_pack_owner(struct details_packer *packer, enum detail_column column, uint32_t number);
/* False if they are too large. */
bool details_pack_end(struct details_packer *packer, struct codec *codec, struct buffer *out);

struct stored_count {
	struct tally_count_key key;
	struct remainder left;
	bool wanted;
};

struct details_unpacker {
	const struct slice_target *target;
	struct codec codec;
	struct cursor columns[MOST_COLUMNS];
	VECTOR(struct tally_task) threads;
	VECTOR(struct stored_count) counts; /* which the caller fills */
	int64_t phase, first_tick;
	bool damaged;
};

void details_unpacker_init(struct details_unpacker *unpacker, const struct slice_target *target);
void details_unpacker_free(struct details_unpacker *unpacker);
/* Adds the stored counts to the tally, divided as the filter asks. */
void details_unpack_counts(struct details_unpacker *unpacker);
/*
 * Given the task that the next lock or path was stored with, returns the one that the filter asks
 * for.
 */
uint32_t details_unpack_owner(struct details_unpacker *unpacker, enum detail_column column,
			      uint32_t task);

/* Adds to the tally what the filter takes of a moment. */
void slice_target_add(const struct slice_target *target, struct tally_count_key key,
		      struct tally_moment moment);
/* A moment that is only known to lie in the slice. */
struct tally_moment slice_target_moment(const struct slice_target *target, uint64_t samples,
					uint64_t period);
bool tally_is_too_large(const struct tally *tally);
