/* Address ranges, which may overlap, each with a pointer. All zeroes is an empty index. */
#pragma once

#include <stdint.h>

#include "lib/base/vector.h"

struct indexed_range {
	uint64_t start, end;
	uint64_t reach; /* the greatest end of this range and those before it */
	void *item;
	size_t order;
};

typedef VECTOR(struct indexed_range) range_index;

void range_index_add(range_index *index, uint64_t start, uint64_t end, void *item);
/* Call it after adding and before finding. */
void range_index_sort(range_index *index);
/* The item whose range starts latest among those around the address, or NULL. */
void *range_index_find(const range_index *index, uint64_t address);
