/* Estimates how often each basic block of a function ran, from where its samples fell. */
#pragma once

#include "lib/image/code/blocks.h"

struct counted_block {
	uint64_t offset;
	size_t first, length; /* its instructions in the listing */
	double count;         /* in samples for each instruction */
};

typedef VECTOR(struct counted_block) counted_blocks;

/* `weights` has the samples at each offset in the function. */
void block_counts_estimate(const block_listing *listing, const double *weights,
			   counted_blocks *blocks);
