/* What earlier reports have looked up in one file's DWARF. Private to lib/image. */
#pragma once

#include "lib/image/dwarf/lines.h"

enum question {
	QUESTION_CHAIN,
	QUESTION_DECLARATION,
};

struct answer {
	struct source_frame *frames;
	size_t count;
};

/* Takes `key` over. It must cover the file and how it is read. Never NULL. */
struct answer_cache *answer_cache_open(struct buffer *key);
/* Accepts NULL, and saves nothing. */
void answer_cache_close(struct answer_cache *cache);

/* Whether an earlier report has left any answers. */
bool answer_cache_is_warm(const struct answer_cache *cache);
/* The caller frees the frames, whose strings last as long as the cache. */
bool answer_cache_find(const struct answer_cache *cache, enum question question, uint64_t address,
		       struct answer *answer);
/* For one that was not found. Its frames and their strings are borrowed until the last save. */
void answer_cache_add(struct answer_cache *cache, enum question question, uint64_t address,
		      struct answer answer);
/* Says that answers hold only while source_path_resolve gives `path` for this spelling. */
void answer_cache_depend_on_path(struct answer_cache *cache, const char *spelling,
				 const char *path);
/* Does nothing if no answer is new. The answers hold only while the `parts` stay as they are. */
void answer_cache_save(struct answer_cache *cache, const dwarf_part_list *parts);
