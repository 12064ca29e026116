/* Sorting by a number, several times faster than qsort. */
#pragma once

#include <stddef.h>

/* Each item is whole 64-bit words, and the first is its unsigned key. Equal ones keep their order.
 */
void sort_by_key(void *items, size_t count, size_t item_size);

#define VECTOR_SORT_BY_KEY(vector)                                                                 \
	sort_by_key((vector)->items, (vector)->count, sizeof(__typeof__(*(vector)->items)))
