/* A radix sort from the lowest digit up, which passes over the bits that all keys share. */
#include "lib/base/sort.h"

#include <assert.h>
#include <stdint.h>
#include <string.h>

#include "lib/base/memory.h"

enum {
	NARROW_DIGIT = 7,
	WIDE_DIGIT = 11,
	FEW_ITEMS = 512, /* too few to pay for a wide digit's counters */
};

typedef uint64_t __attribute__((may_alias)) word;

static void distribute(const word *from, word *to, size_t count, size_t words, uint32_t shift,
		       uint32_t bits)
{
	const word *end = from + count * words;
	const uint64_t mask = (UINT64_C(1) << bits) - 1;
	size_t places[(1 << WIDE_DIGIT) + 1];

	memset(places, 0, (mask + 2) * sizeof *places);
	for (const word *item = from; item < end; item += words)
		places[(*item >> shift & mask) + 1] += words;
	for (size_t digit = 1; digit <= mask; digit++)
		places[digit] += places[digit - 1];
	for (const word *item = from; item < end; item += words) {
		const size_t digit = *item >> shift & mask, place = places[digit];

		places[digit] = place + words;
		for (size_t i = 0; i < words; i++)
			to[place + i] = item[i];
	}
}

/* The bits in which keys differ, or none if they are in order already. */
static uint64_t bits_to_sort(const word *items, size_t count, size_t words)
{
	uint64_t varying = 0, descents = 0;

	for (size_t i = 1; i < count; i++) {
		varying |= items[i * words] ^ items[0];
		descents += items[i * words] < items[(i - 1) * words];
	}
	return descents ? varying : 0;
}

void sort_by_key(void *items, size_t count, size_t item_size)
{
	assert(item_size && item_size % sizeof(word) == 0);
	const size_t words = item_size / sizeof(word);
	const uint32_t bits = count < FEW_ITEMS ? NARROW_DIGIT : WIDE_DIGIT;
	uint64_t varying = bits_to_sort(items, count, words);

	if (!varying)
		return;
	AUTO_FREE word *spare = xreallocarray(NULL, count, item_size);
	word *from = items;

	while (varying) {
		const uint32_t shift = (uint32_t)__builtin_ctzll(varying);
		word *to = from == spare ? items : spare;

		distribute(from, to, count, words, shift, bits);
		varying &= ~(((UINT64_C(1) << bits) - 1) << shift);
		from = to;
	}
	if (from == spare)
		memcpy(items, spare, count * item_size);
}
