#include "lib/image/dwarf/range_index.h"

#include "lib/base/memory.h"

enum {
	/*
	 * How far back a search looks for an enclosing range. Real ranges seldom nest, and the
	 * limit keeps a damaged file from making searches slow.
	 */
	STEP_LIMIT = 256
};

void range_index_add(range_index *index, uint64_t start, uint64_t end, void *item)
{
	if (start < end)
		VECTOR_PUSH(index,
			    { .start = start, .end = end, .item = item, .order = index->count });
}

/* Of ranges that start together, the first added is found: a linker keeps the first copy too. */
static int compare_ranges(const void *left, const void *right)
{
	const struct indexed_range *a = left, *b = right;

	return COMPARE(a->start, b->start) ?: COMPARE(b->order, a->order);
}

void range_index_sort(range_index *index)
{
	uint64_t reach = 0;

	VECTOR_SORT(index, compare_ranges);
	VECTOR_EACH(range, index) {
		if (range->end > reach)
			reach = range->end;
		range->reach = reach;
	}
}

void *range_index_find(const range_index *index, uint64_t address)
{
	size_t after = COUNT_UP_TO(index->items, index->count, start, address);

	for (size_t steps = 0; after && steps < STEP_LIMIT; steps++) {
		const struct indexed_range *range = &index->items[--after];

		if (address < range->end)
			return range->item;
		if (range->reach <= address)
			break;
	}
	return NULL;
}
