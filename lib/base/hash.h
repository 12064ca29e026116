/* A fast hash for in-memory tables. Its seed changes with each process, so never store it. */
#pragma once

#include <stddef.h>
#include <stdint.h>
#include <string.h>

extern uint64_t hash_seed;

static inline uint64_t hash_fold(uint64_t value)
{
	const __uint128_t product = (__uint128_t)value * UINT64_C(0x9e3779b97f4a7c15);

	return (uint64_t)product ^ (uint64_t)(product >> 64);
}

/* It is inline so that a constant size leaves only a few multiplications. */
static inline uint32_t hash_bytes(const void *bytes, size_t size)
{
	uint64_t state = hash_seed ^ size, word;
	const unsigned char *at = bytes;

	for (; size >= sizeof word; size -= sizeof word, at += sizeof word) {
		memcpy(&word, at, sizeof word);
		state = hash_fold(state ^ word);
	}
	for (word = 0; size; size--)
		word = word << 8 | at[size - 1];
	return (uint32_t)hash_fold(state ^ word);
}
