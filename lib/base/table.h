/*
 * A hash table whose entries sit in one array, numbered in the order of insertion.
 *
 * An entry is a struct that begins with its key. Keys are compared as bytes, so they must have no
 * padding; text in a key is a pointer from a string pool. Insertion moves the entries.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define TABLE_ABSENT UINT32_MAX

struct table {
	uint32_t entry_size, key_size;
	uint32_t count, capacity;
	void *entries;
	struct table_slot *slots;
	size_t slot_count;
};

/* An empty table of `type`, whose first member is named `key`. */
#define TABLE_OF(type)                                                                             \
	((struct table){ .entry_size = sizeof(type), .key_size = TABLE_KEY_SIZE(type) })
#define TABLE_KEY_SIZE(type) sizeof(__typeof__(((type *)0)->key))
/* An empty table whose entries are all key. */
#define TABLE_SET_OF(type) ((struct table){ .entry_size = sizeof(type), .key_size = sizeof(type) })

/* Declares `entry`, a pointer to each entry in turn. */
#define TABLE_EACH(type, entry, table)                                                             \
	for (__typeof__(type) *entry = (table)->entries;                                           \
	     (entry) && (entry) < (__typeof__(type) *)(table)->entries + (table)->count;           \
	     (entry)++)

static inline void *table_at(const struct table *table, uint32_t index)
{
	return (char *)table->entries + (size_t)index * table->entry_size;
}

/* The entry's number, or TABLE_ABSENT. */
uint32_t table_index(const struct table *table, const void *key);
/* The entry, or NULL. */
void *table_find(const struct table *table, const void *key);
/* The entry's number; a new entry is zero past its key. `added` may be NULL. */
uint32_t table_intern(struct table *table, const void *key, bool *added);
/* As table_intern, but returns the entry. */
void *table_upsert(struct table *table, const void *key, bool *added)
	__attribute__((returns_nonnull));
/* Makes room for that many entries in all, to spare growing in steps. */
void table_reserve(struct table *table, uint32_t count);
/* The last entry takes the removed one's number. */
void table_remove(struct table *table, const void *key);
/* Both leave the table empty and usable; only table_free returns the memory. */
void table_clear(struct table *table);
void table_free(struct table *table);
