/*
 * Samples pile up behind slow instructions and miss quick ones. But all instructions of a basic
 * block run equally often, so each is given the block's mean.
 *
 * A whole block can be missed too: the CPU runs a loop's test while it waits for the loop's body.
 * The compiler would believe that the body hardly runs either. So a block is raised towards what
 * its neighbours prove: those that can go nowhere else, and those that can be reached in no other
 * way.
 */
#include "report/formats/compiler/block_counts.h"

#include <sys/param.h>

#include "lib/base/sort.h"

#define NO_BLOCK SIZE_MAX

/* Each carries a count along any chain in its own direction, so few are needed. */
enum {
	ROUNDS = 3
};

struct edges {
	size_t to[2]; /* where it falls through and where it jumps; either may be NO_BLOCK */
	uint32_t ways_in, ways_out;
};

static void list_blocks(const block_listing *listing, const double *weights, counted_blocks *blocks)
{
	for (size_t i = 0; i < listing->count; i++) {
		const struct block_instruction *instruction = &listing->items[i];

		if (!i || instruction->starts_block)
			VECTOR_PUSH(blocks, { .offset = instruction->offset, .first = i });
		blocks->items[blocks->count - 1].length++;
		blocks->items[blocks->count - 1].count += weights[instruction->offset];
	}
	VECTOR_EACH(block, blocks)
		block->count /= (double)block->length;
}

static size_t block_at(const counted_blocks *blocks, uint64_t offset)
{
	const size_t after = COUNT_UP_TO(blocks->items, blocks->count, offset, offset);

	return after && blocks->items[after - 1].offset == offset ? after - 1 : NO_BLOCK;
}

static struct edges *find_edges(const block_listing *listing, const counted_blocks *blocks)
{
	struct edges *all = xcalloc(blocks->count, sizeof *all);

	all[0].ways_in = 1;
	for (size_t i = 0; i < blocks->count; i++) {
		const struct counted_block *block = &blocks->items[i];
		const struct block_instruction *last =
			&listing->items[block->first + block->length - 1];

		all[i].to[0] =
			last->continues ? block_at(blocks, last->offset + last->length) : NO_BLOCK;
		all[i].to[1] = last->jumps ? block_at(blocks, last->target) : NO_BLOCK;
		all[i].ways_out = (uint32_t)last->continues + last->jumps;
		for (size_t way = 0; way < COUNT_OF(all[i].to); way++)
			if (all[i].to[way] != NO_BLOCK)
				all[all[i].to[way]].ways_in++;
	}
	return all;
}

/*
 * The neighbour's count may be too high, if it is slow. So only a block that is far behind is
 * raised, and only half way. Raising all of them fully cost SQLite a quarter of its gain.
 */
static double raised(double count, double neighbour)
{
	return count < neighbour / 4 ? neighbour / 2 : count;
}

static void raise_successors(counted_blocks *blocks, const struct edges *edges)
{
	for (size_t i = 0; i < blocks->count; i++) {
		const size_t next = MIN(edges[i].to[0], edges[i].to[1]);

		if (edges[i].ways_out == 1 && next != NO_BLOCK)
			blocks->items[next].count =
				raised(blocks->items[next].count, blocks->items[i].count);
	}
}

static void raise_predecessors(counted_blocks *blocks, const struct edges *edges)
{
	for (size_t i = blocks->count; i--;)
		for (size_t way = 0; way < COUNT_OF(edges[i].to); way++) {
			const size_t next = edges[i].to[way];

			if (next != NO_BLOCK && edges[next].ways_in == 1)
				blocks->items[i].count =
					raised(blocks->items[i].count, blocks->items[next].count);
		}
}

void block_counts_estimate(const block_listing *listing, const double *weights,
			   counted_blocks *blocks)
{
	list_blocks(listing, weights, blocks);
	AUTO_FREE struct edges *edges = find_edges(listing, blocks);

	for (uint32_t round = 0; round < ROUNDS; round++) {
		raise_successors(blocks, edges);
		raise_predecessors(blocks, edges);
	}
}
