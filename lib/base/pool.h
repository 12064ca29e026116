/*
 * A string pool: equal strings get the same pointer, which lasts until the pool is freed.
 * All zeroes is an empty pool.
 */
#pragma once

#include <stddef.h>

struct pool {
	struct pool_chunk *chunks;
	struct pool_slot *slots;
	size_t count, slot_count;
	size_t bytes; /* held in chunks */
};

const char *pool_intern(struct pool *pool, const char *text) __attribute__((returns_nonnull));
/* Takes at most `limit` bytes, stopping early at a NUL. */
const char *pool_intern_bytes(struct pool *pool, const char *text, size_t limit)
	__attribute__((returns_nonnull));
void pool_free(struct pool *pool);
