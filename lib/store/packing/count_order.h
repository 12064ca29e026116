/* A tally's counts, in order of several keys. */
#pragma once

#include "lib/store/tally.h"

struct ordered_count {
	uint64_t key;
	const struct tally_count *count;
};

typedef uint64_t count_ranking(const struct tally *tally, const struct tally_count_key *key);

count_ranking rank_by_offset, rank_by_image;

/* The last ranking matters most. Returns one item for each count, for the caller to free. */
struct ordered_count *order_counts(const struct tally *tally, count_ranking *const *rankings,
				   size_t ranking_count);
