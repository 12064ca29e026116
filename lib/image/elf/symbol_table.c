/*
 * Turns the raw symbols of a file into ranges that do not overlap.
 *
 * Several symbols often start at one address. They may be aliases, of which the best name is kept,
 * or different functions that the linker folded together, whose names are joined. Symbols may also
 * lie inside others, or have no size. symbol_table_finish resolves all of that once, so that a
 * look-up is a binary search.
 */
#include "lib/image/elf/symbol_table.h"

#include <sys/param.h>

#include "lib/base/memory.h"
#include "lib/base/sort.h"
#include "lib/base/text.h"

enum {
	/*
	 * Limits on the joined names of folded functions. A session stores at most 7 KB of a name.
	 */
	MOST_FOLDED_NAMES = 256,
	LONGEST_FOLDED_NAMES = 7000,
};

void symbol_table_add(struct symbol_table *table, struct symbol_entry entry, const char *name,
		      const char *suffix)
{
	/*
	 * In a file, many names can share the same bytes, so their copies could add up to any size.
	 */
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
	/*
	 * A symbol with a size wins. One without is usually a marker, such as the start of a
	 * section.
	 */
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

/* Whether `longer` is `name` as a library calls it inside, like __libc_malloc or f.localalias. */
static bool decorates(const char *longer, const char *name)
{
	const size_t length = strcspn(name, "@");

	return (*longer == '_' && longer[1] != 'Z' &&
		memmem(longer, strlen(longer), name, length)) ||
	       (!strncmp(longer, name, length) && strchr(".@", longer[length]));
}

/* C++ gives each constructor and destructor several names, which differ in one digit. */
static bool are_variants(const char *a, const char *b)
{
	size_t same = 0;

	while (a[same] && a[same] == b[same])
		same++;
	return same > 2 && text_starts_with(a, "_Z") && strchr("CD", a[same - 1]) && a[same] &&
	       b[same] && !strcmp(a + same + 1, b + same + 1);
}

/*
 * Nothing in a file tells an alias from a folded function, so this goes by how aliases are named.
 */
static bool is_other_function(const struct symbol_table *table, const struct symbol_entry *a,
			      const struct symbol_entry *b)
{
	const char *a_name = name_of(table, a), *b_name = name_of(table, b);
	const bool weak_alias = (a->rank == RANK_WEAK && !text_starts_with(a_name, "_Z")) ||
				(b->rank == RANK_WEAK && !text_starts_with(b_name, "_Z"));

	return a->rank >= RANK_LOCAL && !a->unsized && a->size == b->size && !weak_alias &&
	       !decorates(a_name, b_name) && !decorates(b_name, a_name) &&
	       !are_variants(a_name, b_name);
}

static int compare_names(const void *a, const void *b)
{
	return strcmp(*(const char *const *)a, *(const char *const *)b);
}

/* Gives `kept` the names of all the different functions among those that start where it does. */
static void join_folded_names(struct symbol_table *table, struct symbol_entry *kept,
			      const struct symbol_entry *group, size_t count)
{
	const char *names[MOST_FOLDED_NAMES] = { name_of(table, kept) };
	AUTO(buffer_free) struct buffer joined = { 0 };
	size_t found = 1;

	for (size_t i = 0; i < count && found < MOST_FOLDED_NAMES; i++)
		if (is_other_function(table, &group[i], kept))
			names[found++] = name_of(table, &group[i]);
	if (found == 1 || table->strings.size > INT32_MAX)
		return;
	qsort(names, found, sizeof *names, compare_names);
	for (size_t i = 0; i < found; i++) {
		const size_t length = strcspn(names[i], "@");

		if (i &&
		    (joined.size + length > LONGEST_FOLDED_NAMES ||
		     decorates(names[i], names[i - 1]) || are_variants(names[i], names[i - 1])))
			continue;
		buffer_add_text(&joined, i ? FOLDED_SEPARATOR : "");
		buffer_add(&joined, names[i], length);
	}
	kept->name = (uint32_t)table->strings.size;
	buffer_add(&table->strings, joined.bytes, joined.size);
	buffer_add_byte(&table->strings, '\0');
}

/*
 * Whether a local label belongs to the symbol before it, which has no size. It does if that is
 * marked as a function, as the label is not; or if it is named after it, as NASM names local
 * labels.
 */
static bool is_label_in(const struct symbol_table *table, const struct symbol_entry *inner,
			const struct symbol_entry *outer)
{
	const char *name = name_of(table, outer);

	return inner->rank == RANK_LOCAL_LABEL && inner->unsized &&
	       (outer->rank >= RANK_LOCAL || (text_starts_with(name_of(table, inner), name) &&
					      name_of(table, inner)[strlen(name)] == '.'));
}

/* Whether `inner` is only a part of `outer`, rather than a second entry point or its successor. */
static bool is_part_of(const struct symbol_table *table, const struct symbol_entry *inner,
		       const struct symbol_entry *outer)
{
	const uint64_t distance = inner->start - outer->start;

	if (distance >= outer->size)
		return false;
	return outer->unsized ? is_label_in(table, inner, outer)
			      : inner->unsized || distance + inner->size < outer->size;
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
		const size_t first = i;
		struct symbol_entry entry = entries[i++];
		struct symbol_entry *last = kept ? &entries[kept - 1] : NULL;

		while (i < count && entries[i].start == entry.start)
			merge_alias(table, &entry, &entries[i++]);
		if (last && is_part_of(table, &entry, last))
			continue;
		if (table->may_be_folded && i - first > 1)
			join_folded_names(table, &entry, entries + first, i - first);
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

bool symbol_table_is_unsized(const struct symbol_table *table, uint64_t place)
{
	const size_t before = COUNT_UP_TO(table->entries.items, table->entries.count, start, place);
	const struct symbol_entry *entry = before ? &table->entries.items[before - 1] : NULL;

	return entry && entry->unsized && place - entry->start < entry->size;
}

void symbol_table_narrow_to_gap(const struct symbol_table *table, uint64_t place, uint64_t *start,
				uint64_t *end)
{
	const struct symbol_entry *entries = table->entries.items;
	const size_t before = COUNT_UP_TO(entries, table->entries.count, start, place);

	if (start && before)
		*start = MAX(*start, entries[before - 1].start + entries[before - 1].size);
	if (before < table->entries.count)
		*end = MIN(*end, entries[before].start);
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
