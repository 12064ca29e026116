#include "lib/base/pool.h"

#include <stdint.h>
#include <string.h>

#include "lib/base/hash.h"
#include "lib/base/memory.h"

enum {
	FIRST_CHUNK_SIZE = 1024,
	LARGEST_CHUNK_SIZE = 64 * 1024
};

struct pool_chunk {
	struct pool_chunk *older;
	size_t used, size;
	char text[];
};

struct pool_slot {
	const char *text;
	uint32_t hash;
};

static const char *copy_text(struct pool *pool, const char *text, size_t length)
{
	struct pool_chunk *chunk = pool->chunks;

	if (!chunk || chunk->size - chunk->used <= length) {
		const size_t size =
			length + (pool->bytes < LARGEST_CHUNK_SIZE ? pool->bytes + FIRST_CHUNK_SIZE
								   : LARGEST_CHUNK_SIZE);

		chunk = xreallocarray(NULL, 1, sizeof *chunk + size);
		*chunk = (struct pool_chunk){ .older = pool->chunks, .size = size };
		pool->chunks = chunk;
		pool->bytes += size;
	}
	char *copy = memcpy(chunk->text + chunk->used, text, length);

	copy[length] = '\0';
	chunk->used += length + 1;
	return copy;
}

static void grow(struct pool *pool)
{
	const size_t slot_count = pool->slot_count ? pool->slot_count * 2 : 32;
	struct pool_slot *slots = xcalloc_touched(slot_count, sizeof *slots);

	for (size_t i = 0; i < pool->slot_count; i++) {
		if (!pool->slots[i].text)
			continue;
		size_t at = pool->slots[i].hash & (slot_count - 1);

		while (slots[at].text)
			at = (at + 1) & (slot_count - 1);
		slots[at] = pool->slots[i];
	}
	free(pool->slots);
	pool->slots = slots;
	pool->slot_count = slot_count;
}

const char *pool_intern_bytes(struct pool *pool, const char *text, size_t limit)
{
	const size_t length = strnlen(text, limit);
	const uint32_t hash = hash_bytes(text, length);

	if (pool->count >= pool->slot_count / 2)
		grow(pool);
	const size_t mask = pool->slot_count - 1;

	for (size_t at = hash & mask;; at = (at + 1) & mask) {
		struct pool_slot *slot = &pool->slots[at];

		if (!slot->text) {
			*slot = (struct pool_slot){ copy_text(pool, text, length), hash };
			pool->count++;
			return slot->text;
		}
		if (slot->hash == hash && !strncmp(slot->text, text, length) && !slot->text[length])
			return slot->text;
	}
}

const char *pool_intern(struct pool *pool, const char *text)
{
	return pool_intern_bytes(pool, text, strlen(text));
}

void pool_free(struct pool *pool)
{
	while (pool->chunks) {
		struct pool_chunk *chunk = pool->chunks;

		pool->chunks = chunk->older;
		free(chunk);
	}
	free(pool->slots);
	*pool = (struct pool){ 0 };
}
