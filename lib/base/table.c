#include "lib/base/table.h"

#include <assert.h>
#include <string.h>

#include "lib/base/hash.h"
#include "lib/base/memory.h"

/* Linear probing over slots that are at most half full. */
struct table_slot {
	uint32_t hash;
	uint32_t entry; /* its number plus one; 0 in a free slot */
};

#define ALWAYS_INLINE inline __attribute__((always_inline))

/* Keys are a few words long, and calling memcmp would cost more than comparing them. */
static ALWAYS_INLINE bool are_equal(const char *a, const char *b, size_t size)
{
	size_t at = 0;

	for (; at + sizeof(uint64_t) <= size; at += sizeof(uint64_t))
		if (memcmp(a + at, b + at, sizeof(uint64_t)) != 0)
			return false;
	return at == size || !memcmp(a + at, b + at, size - at);
}

struct probed {
	struct table_slot *slot; /* the key's, or the free one that it would take */
	uint32_t hash;
};

static ALWAYS_INLINE struct probed probe_sized(const struct table *table, const void *key,
					       size_t size)
{
	const uint32_t hash = hash_bytes(key, size);
	const size_t mask = table->slot_count - 1;

	for (size_t at = hash & mask;; at = (at + 1) & mask) {
		struct table_slot *slot = &table->slots[at];

		if (!slot->entry ||
		    (slot->hash == hash && are_equal(table_at(table, slot->entry - 1), key, size)))
			return (struct probed){ slot, hash };
	}
}

/* The commonest sizes of key get code of their own, which has no loops over the key. */
static ALWAYS_INLINE struct probed probe(const struct table *table, const void *key)
{
	switch (table->key_size) {
	case 4:
		return probe_sized(table, key, 4);
	case 8:
		return probe_sized(table, key, 8);
	case 16:
		return probe_sized(table, key, 16);
	default:
		return probe_sized(table, key, table->key_size);
	}
}

static struct table_slot *slot_of(const struct table *table, const void *key)
{
	return probe(table, key).slot;
}

void table_reserve(struct table *table, uint32_t count)
{
	uint32_t capacity = table->capacity ?: 8;

	if (count <= table->capacity)
		return;
	assert(table->entry_size && count <= UINT32_MAX / 2 + 1);
	while (capacity < count)
		capacity *= 2;
	const size_t slot_count = (size_t)capacity * 2;
	struct table_slot *slots = xcalloc_touched(slot_count, sizeof *slots);

	for (size_t i = 0; i < table->slot_count; i++) {
		if (!table->slots[i].entry)
			continue;
		size_t at = table->slots[i].hash & (slot_count - 1);

		while (slots[at].entry)
			at = (at + 1) & (slot_count - 1);
		slots[at] = table->slots[i];
	}
	free(table->slots);
	table->slots = slots;
	table->slot_count = slot_count;
	table->entries = xreallocarray(table->entries, capacity, table->entry_size);
	table->capacity = capacity;
}

uint32_t table_index(const struct table *table, const void *key)
{
	return table->count ? slot_of(table, key)->entry - 1 : TABLE_ABSENT;
}

void *table_find(const struct table *table, const void *key)
{
	const uint32_t index = table_index(table, key);

	return index == TABLE_ABSENT ? NULL : table_at(table, index);
}

static __attribute__((noinline)) uint32_t insert(struct table *table, const void *key,
						 struct probed place)
{
	if (!place.slot || table->count == table->capacity) {
		table_reserve(table, table->count + 1);
		place = probe_sized(table, key, table->key_size);
	}
	char *entry = table_at(table, table->count);

	memcpy(entry, key, table->key_size);
	memset(entry + table->key_size, 0, table->entry_size - table->key_size);
	*place.slot = (struct table_slot){ .hash = place.hash, .entry = ++table->count };
	return table->count - 1;
}

uint32_t table_intern(struct table *table, const void *key, bool *added)
{
	const struct probed place = table->slots ? probe(table, key) : (struct probed){ 0 };
	const bool absent = !place.slot || !place.slot->entry;

	if (added)
		*added = absent;
	return absent ? insert(table, key, place) : place.slot->entry - 1;
}

void *table_upsert(struct table *table, const void *key, bool *added)
{
	const uint32_t index = table_intern(table, key, added);

	return table_at(table, index);
}

/* Pulls later slots back into the hole, so that no probe sequence is broken. */
static void vacate(struct table *table, size_t hole)
{
	const size_t mask = table->slot_count - 1;

	for (size_t at = (hole + 1) & mask; table->slots[at].entry; at = (at + 1) & mask) {
		if (((at - table->slots[at].hash) & mask) >= ((at - hole) & mask)) {
			table->slots[hole] = table->slots[at];
			hole = at;
		}
	}
	table->slots[hole].entry = 0;
}

void table_remove(struct table *table, const void *key)
{
	const struct table_slot *slot = table->count ? slot_of(table, key) : NULL;

	if (!slot || !slot->entry)
		return;
	const uint32_t index = slot->entry - 1, last = table->count - 1;

	vacate(table, (size_t)(slot - table->slots));
	if (index != last) {
		slot_of(table, table_at(table, last))->entry = index + 1;
		memcpy(table_at(table, index), table_at(table, last), table->entry_size);
	}
	table->count = last;
}

void table_clear(struct table *table)
{
	if (table->count)
		memset(table->slots, 0, table->slot_count * sizeof *table->slots);
	table->count = 0;
}

void table_free(struct table *table)
{
	free(table->entries);
	free(table->slots);
	*table = (struct table){ .entry_size = table->entry_size, .key_size = table->key_size };
}
