#include "lib/base/hash.h"

#include <string.h>

static inline uint64_t fold(uint64_t value)
{
	const __uint128_t product = (__uint128_t)value * UINT64_C(0x9e3779b97f4a7c15);

	return (uint64_t)product ^ (uint64_t)(product >> 64);
}

uint32_t hash_bytes(const void *bytes, size_t size)
{
	/* Address randomisation supplies a seed that a file of colliding keys cannot foresee. */
	uint64_t state = fold((uintptr_t)&hash_bytes) ^ size, word;
	const unsigned char *at = bytes;

	for (; size >= sizeof word; size -= sizeof word, at += sizeof word) {
		memcpy(&word, at, sizeof word);
		state = fold(state ^ word);
	}
	for (word = 0; size; size--)
		word = word << 8 | at[size - 1];
	return (uint32_t)fold(state ^ word);
}
