#include "lib/image/elf/symbol_table.h"

#include "lib/base/memory.h"
#include "lib/base/sort.h"

void symbol_table_add(struct symbol_table *table, struct symbol_entry entry, const char *name,
		      const char *suffix)
{
	/* Names may share bytes in a file, so their sum has no natural bound. */
	if (table->strings.size > INT32_MAX / 4)
		return;
	entry.name = (uint32_t)table->strings.size;
	buffer_add_text(&table->strings, name);
	buffer_add(&table->strings, suffix, strlen(suffix) + 1);
	VECTOR_PUSH(&table->entries, entry);
}

static char *name_of(const struct symbol_table *table, const struct symbol_entry *entry)
{
	return (char *)table->strings.bytes + entry->name;
}

static uint32_t visibility(const struct symbol_entry *entry)
{
	return entry->rank == RANK_WEAK ? RANK_GLOBAL : entry->rank;
}

/*
 * Chooses between two names for one address. The order of the symbols in the file plays no part, so
 * that stripping seldom changes the choice.
 */
static bool is_better_alias(const struct symbol_table *table, const struct symbol_entry *a,
			    const struct symbol_entry *b)
{
	const char *a_name = name_of(table, a), *b_name = name_of(table, b);

	return (COMPARE(visibility(b), visibility(a))
			?: COMPARE(strspn(a_name, "_"), strspn(b_name, "_"))
			?: COMPARE(a->rank == RANK_WEAK, b->rank == RANK_WEAK)
			?: COMPARE(strcspn(a_name, "@"), strcspn(b_name, "@"))
			?: strcmp(a_name, b_name)) < 0;
}

static void merge_alias(const struct symbol_table *table, struct symbol_entry *kept,
			const struct symbol_entry *alias)
{
	/* A symbol with no size is a marker, such as the start of a section, more than a name. */
	if (kept->unsized != alias->unsized) {
		if (kept->unsized)
			*kept = *alias;
		return;
	}
	if (alias->size > kept->size)
		kept->size = alias->size;
	if (is_better_alias(table, alias, kept)) {
		kept->name = alias->name;
		kept->rank = alias->rank;
	}
}

/* Whether `inner` is only a part of `outer`, rather than a second entry point or its successor. */
static bool is_part_of(const struct symbol_entry *inner, const struct symbol_entry *outer)
{
	const uint64_t distance = inner->start - outer->start;

	return !outer->unsized && distance < outer->size &&
	       (inner->unsized || distance + inner->size < outer->size);
}

void symbol_table_finish(struct symbol_table *table)
{
	const size_t count = table->entries.count;
	size_t kept = 0;

	if (!count)
		return;
	VECTOR_SORT_BY_KEY(&table->entries);
	struct symbol_entry *entries = table->entries.items;

	for (size_t i = 0; i < count;) {
		struct symbol_entry entry = entries[i++];
		struct symbol_entry *last = kept ? &entries[kept - 1] : NULL;

		while (i < count && entries[i].start == entry.start)
			merge_alias(table, &entry, &entries[i++]);
		if (last && is_part_of(&entry, last))
			continue;
		if (last && entry.start - last->start < last->size)
			last->size = (uint32_t)(entry.start - last->start);
		entries[kept++] = entry;
	}
	table->entries.items = xreallocarray(entries, kept, sizeof *entries);
	table->entries.count = table->entries.capacity = kept;
}

bool symbol_table_find(struct symbol_table *table, uint64_t place, struct image_symbol *symbol)
{
	const size_t before = COUNT_UP_TO(table->entries.items, table->entries.count, start, place);
	const struct symbol_entry *entry = before ? &table->entries.items[before - 1] : NULL;

	if (!entry || place - entry->start >= entry->size)
		return false;
	char *name = name_of(table, entry);
	char *version = strchr(name, '@');

	/*
	 * A version suffix is cut off here rather than on loading, because few names are ever asked
	 * for.
	 */
	if (version && version != name && strcmp(version, "@plt") != 0 && !strpbrk(version, "/()"))
		*version = '\0';
	*symbol =
		(struct image_symbol){ .offset = entry->start, .size = entry->size, .name = name };
	return true;
}

size_t symbol_table_footprint(const struct symbol_table *table)
{
	return table->entries.capacity * sizeof(struct symbol_entry) + table->strings.capacity;
}

void symbol_table_free(struct symbol_table *table)
{
	VECTOR_FREE(&table->entries);
	buffer_free(&table->strings);
}
