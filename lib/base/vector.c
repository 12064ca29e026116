#include "lib/base/vector.h"

#include <stdint.h>

#include "lib/base/memory.h"

void *vector_grow(void *items, size_t *capacity, size_t wanted, size_t item_size)
{
	size_t grown = *capacity < SIZE_MAX / 2 ? *capacity + *capacity / 2 : SIZE_MAX;

	if (grown < wanted)
		grown = wanted < 8 ? 8 : wanted;
	*capacity = grown;
	return xreallocarray(items, grown, item_size);
}

void vector_free(void *vector)
{
	VECTOR(void) untyped;

	memcpy(&untyped, vector, sizeof untyped);
	free(untyped.items);
	memset(vector, 0, sizeof untyped);
}
