/* Sorting by a number, several times faster than qsort. */
#pragma once

#include <stddef.h>

/* Each item is made of 64-bit words, and its first word is its unsigned key. The sort is stable. */
void sort_by_key(void *items, size_t count, size_t item_size);

#define VECTOR_SORT_BY_KEY(vector)                                                                 \
	sort_by_key((vector)->items, (vector)->count, sizeof(__typeof__(*(vector)->items)))
