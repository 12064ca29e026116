#include "daemon/unwind_cache.h"

#include "lib/base/memory.h"

struct page {
	uint64_t key;
	struct unwind_row *rows;
	size_t count;
};

struct unwind_cache unwind_cache_empty(void)
{
	return (struct unwind_cache){ .pages = TABLE_OF(struct page) };
}

const struct unwind_row *unwind_cache_find(const struct unwind_cache *cache, uint64_t offset)
{
	const uint64_t number = offset / UNWIND_PAGE;
	const struct page *page = table_find(&cache->pages, &number);

	return page ? &page->rows[COUNT_UP_TO(page->rows, page->count, start, offset) - 1] : NULL;
}

size_t unwind_cache_add(struct unwind_cache *cache, const unwind_row_list *rows)
{
	const uint64_t number = rows->items[0].start / UNWIND_PAGE;
	const size_t size = rows->count * sizeof *rows->items;
	struct page *page = table_upsert(&cache->pages, &number, NULL);

	page->rows = xmemdup(rows->items, size);
	page->count = rows->count;
	cache->bytes += size + sizeof *page;
	return size + sizeof *page;
}

void unwind_cache_free(struct unwind_cache *cache)
{
	TABLE_EACH(struct page, page, &cache->pages)
		free(page->rows);
	table_free(&cache->pages);
	cache->bytes = 0;
}
