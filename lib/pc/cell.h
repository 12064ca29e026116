/* Reading a cell while its program goes on writing. */
#pragma once

#include "lib/pc/protocol.h"

static inline uint64_t cell_load(const uint64_t *word)
{
	return __atomic_load_n(word, __ATOMIC_RELAXED);
}

#define CELL_SUM(cell, member)                                                                     \
	(cell_load(&(cell)->local.member) + cell_load(&(cell)->shared.member))

/* Raises `extremes` to those of the lane. */
static inline void cell_read_lane(const struct region_cell *cell, uint32_t lane,
				  uint64_t extremes[EXTREME_COUNT])
{
	for (uint32_t i = 0; i < EXTREME_COUNT; i++) {
		const uint64_t value = cell_load(&cell->lanes[lane][i]);

		if (value > extremes[i])
			extremes[i] = value;
	}
}

/*
 * Moves the lane's values to `extremes` and empties it. The gate is lowered last: a gate that
 * stayed above an empty lane would make the program skip storing new extremes.
 */
static inline void cell_take_lane(struct region_cell *cell, uint32_t lane,
				  uint64_t extremes[EXTREME_COUNT])
{
	for (uint32_t i = 0; i < EXTREME_COUNT; i++) {
		extremes[i] = cell_load(&cell->lanes[lane][i]);
		if (!extremes[i])
			continue;
		extremes[i] = __atomic_exchange_n(&cell->lanes[lane][i], 0, __ATOMIC_SEQ_CST);
		__atomic_store_n(&cell->gate[i], 0, __ATOMIC_SEQ_CST);
	}
}
