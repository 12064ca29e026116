/*
 * A large program has hundreds of thousands of unwind rows, but only a few hundred distinct sets of
 * rules. So each row is kept as four bytes, which also keeps a search within a few cache lines.
 * Even those have left the CPU's cache each time that the collector wakes, so the latest answers
 * are kept as well.
 */
#include "daemon/process/unwind_cache.h"

#include "lib/base/memory.h"

enum {
	START_BITS = 14,
	MOST_RULES = 1 << (32 - START_BITS),
	RECENT_ROWS = 4093,
	MANY_PAGES = 16
};

_Static_assert(UNWIND_PAGE <= 1 << START_BITS, "a row's start must fit");

struct packed_row {
	unsigned int start : START_BITS; /* the row's offset within its page */
	unsigned int rules : 32 - START_BITS;
};

struct recent_row {
	uint32_t end; /* the offset plus one, or 0 */
	uint32_t rules;
};

struct page {
	uint64_t key;
	struct packed_row *rows;
	size_t count;
};

struct unwind_cache unwind_cache_empty(void)
{
	return (struct unwind_cache){ .pages = TABLE_OF(struct page),
				      .rules = TABLE_SET_OF(struct unwind_row),
				      .call_sites = TABLE_OF(struct known_call_site),
				      .ways_out = TABLE_OF(struct known_way_out) };
}

const struct unwind_row *unwind_cache_find(struct unwind_cache *cache, uint64_t offset)
{
	struct recent_row *recent =
		cache->recent && offset < UINT32_MAX ? &cache->recent[offset % RECENT_ROWS] : NULL;

	if (recent && recent->end == offset + 1)
		return table_at(&cache->rules, recent->rules);
	const uint64_t number = offset / UNWIND_PAGE;
	const struct page *page = table_find(&cache->pages, &number);

	if (!page)
		return NULL;
	const size_t after = COUNT_UP_TO(page->rows, page->count, start, offset % UNWIND_PAGE);
	const uint32_t rules = page->rows[after - 1].rules;

	if (recent)
		*recent = (struct recent_row){ (uint32_t)offset + 1, rules };
	return table_at(&cache->rules, rules);
}

static uint32_t intern_rules(struct table *rules, struct unwind_row row)
{
	row.start = row.end = 0;
	if (rules->count >= MOST_RULES - 1)
		row = (struct unwind_row){ .kind = UNWIND_DEAD_END };
	return table_intern(rules, &row, NULL);
}

size_t unwind_cache_add(struct unwind_cache *cache, const unwind_row_list *rows)
{
	const uint64_t number = rows->items[0].start / UNWIND_PAGE;
	const uint32_t rules_before = cache->rules.count;
	struct page *page = table_upsert(&cache->pages, &number, NULL);

	page->rows = xcalloc(rows->count, sizeof *page->rows);
	VECTOR_EACH(row, rows)
		if (row->start < row->end)
			page->rows[page->count++] =
				(struct packed_row){ row->start % UNWIND_PAGE,
						     intern_rules(&cache->rules, *row) };
	size_t size = sizeof *page + rows->count * sizeof *page->rows +
		      (cache->rules.count - rules_before) * sizeof *rows->items;

	if (!cache->recent && cache->pages.count >= MANY_PAGES) {
		cache->recent = xcalloc(RECENT_ROWS, sizeof *cache->recent);
		size += RECENT_ROWS * sizeof *cache->recent;
	}
	cache->bytes += size;
	return size;
}

void unwind_cache_free(struct unwind_cache *cache)
{
	TABLE_EACH(struct page, page, &cache->pages)
		free(page->rows);
	table_free(&cache->pages);
	table_free(&cache->rules);
	table_free(&cache->call_sites);
	table_free(&cache->ways_out);
	free(TAKE(cache->recent));
	cache->bytes = 0;
}
