/* Sorting by a number, several times faster than qsort. */
#pragma once

#include <stddef.h>

/* An item is whole 64-bit words, the first its unsigned key. Equal ones keep their order. */
void sort_by_key(void *items, size_t count, size_t item_size);

#define VECTOR_SORT_BY_KEY(vector)                                                                 \
	sort_by_key((vector)->items, (vector)->count, sizeof(__typeof__(*(vector)->items)))
