/* The pages of one binary's unwind rows that have been needed so far. */
#pragma once

#include "lib/base/table.h"
#include "lib/image/unwind/call_sites.h"
#include "lib/image/unwind/unwind_rows.h"

struct known_call_site {
	uint64_t key; /* an offset */
	struct call_site site;
};

struct known_way_out {
	uint64_t key; /* an offset */
	struct unwind_row row;
};

struct unwind_cache {
	struct table pages;
	struct table rules;        /* the distinct rows, without their ranges */
	struct table call_sites;   /* those that a walk has had to ask about */
	struct table ways_out;     /* likewise */
	struct recent_row *recent; /* a cache of recent look-ups, made once there are many pages */
	size_t bytes;
};

struct unwind_cache unwind_cache_empty(void);
/* The row's `start` and `end` are not kept. */
const struct unwind_row *unwind_cache_find(struct unwind_cache *cache, uint64_t offset);
/* Copies the rows of a page that is not cached, and returns the bytes added. */
size_t unwind_cache_add(struct unwind_cache *cache, const unwind_row_list *rows);
/* Leaves it empty. */
void unwind_cache_free(struct unwind_cache *cache);
