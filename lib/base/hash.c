#include "lib/base/hash.h"

#include <string.h>
#include <sys/random.h>

/*
 * The seed is random, so that nobody can prepare a file whose keys all collide. If getrandom fails,
 * the address of the stack is used, which the kernel randomizes too.
 */
static uint64_t seed;

__attribute__((constructor(101))) static void choose_seed(void)
{
	if (getrandom(&seed, sizeof seed, GRND_NONBLOCK) != sizeof seed)
		seed = (uintptr_t)__builtin_frame_address(0);
}

static inline uint64_t fold(uint64_t value)
{
	const __uint128_t product = (__uint128_t)value * UINT64_C(0x9e3779b97f4a7c15);

	return (uint64_t)product ^ (uint64_t)(product >> 64);
}

uint32_t hash_bytes(const void *bytes, size_t size)
{
	uint64_t state = seed ^ size, word;
	const unsigned char *at = bytes;

	for (; size >= sizeof word; size -= sizeof word, at += sizeof word) {
		memcpy(&word, at, sizeof word);
		state = fold(state ^ word);
	}
	for (word = 0; size; size--)
		word = word << 8 | at[size - 1];
	return (uint32_t)fold(state ^ word);
}
