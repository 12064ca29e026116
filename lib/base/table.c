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

/* Keys are a few words long, and calling memcmp would cost more than comparing them. */
static bool is_key_of(const struct table *table, uint32_t index, const char *key)
{
	const char *entry = table_at(table, index);
	size_t at = 0;

	for (; at + sizeof(uint32_t) <= table->key_size; at += sizeof(uint32_t))
		if (memcmp(entry + at, key + at, sizeof(uint32_t)) != 0)
			return false;
	return at == table->key_size || !memcmp(entry + at, key + at, table->key_size - at);
}

static inline struct table_slot *probe(const struct table *table, const void *key, uint32_t hash)
{
	const size_t mask = table->slot_count - 1;

	for (size_t at = hash & mask;; at = (at + 1) & mask) {
		struct table_slot *slot = &table->slots[at];

		if (!slot->entry || (slot->hash == hash && is_key_of(table, slot->entry - 1, key)))
			return slot;
	}
}

static struct table_slot *slot_of(const struct table *table, const void *key)
{
	return probe(table, key, hash_bytes(key, table->key_size));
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
	struct table_slot *slots = xreallocarray(NULL, slot_count, sizeof *slots);

	/*
	 * calloc would be slower: a probe reads before it writes, so each fresh page would fault
	 * twice.
	 */
	memset(slots, 0, slot_count * sizeof *slots);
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

uint32_t table_intern(struct table *table, const void *key, bool *added)
{
	const uint32_t hash = hash_bytes(key, table->key_size);
	struct table_slot *slot = table->slots ? probe(table, key, hash) : NULL;
	const bool absent = !slot || !slot->entry;

	if (added)
		*added = absent;
	if (!absent)
		return slot->entry - 1;
	if (!slot || table->count == table->capacity) {
		table_reserve(table, table->count + 1);
		slot = probe(table, key, hash);
	}
	char *entry = table_at(table, table->count);

	memcpy(entry, key, table->key_size);
	memset(entry + table->key_size, 0, table->entry_size - table->key_size);
	*slot = (struct table_slot){ .hash = hash, .entry = ++table->count };
	return table->count - 1;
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
