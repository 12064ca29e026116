/* Reads a running Python program's memory, in the sandbox. Whatever cannot be read is zeroes. */
#pragma once

#include "daemon/runtimes/python/capture_format.h"
#include "daemon/runtimes/python/interpreter.h"

#define PYTHON_MEMORY_NAME "a Python program's memory"

enum {
	MEMORY_PAGE = 4096,
	MEMORY_PAGES_KEPT = 8,
};

struct python_memory {
	int fd;               /* /proc/PID/mem, or -1 */
	struct cursor pieces; /* of a capture; they are read in preference */
	struct python_interpreter interpreter;
	const struct python_layout *layout;
	uint64_t reads; /* system calls so far, by which long searches are bounded */
};

/* Pages that were copied for one look, so that its frames are of nearly one instant. */
struct page_cache {
	uint32_t count; /* of those ever copied; the oldest is replaced */
	uint64_t addresses[MEMORY_PAGES_KEPT];
	uint8_t bytes[MEMORY_PAGES_KEPT][MEMORY_PAGE];
};

/* Steps over one item of a capture, and gives the bytes that belong to it. False at the end. */
static inline bool memory_next_item(struct cursor *items, struct capture_item *item,
				    struct cursor *bytes)
{
	cursor_copy(items, item, sizeof *item);
	const size_t size =
		item->kind == CAPTURE_CODE || item->kind == CAPTURE_PIECE ? item->size : 0;

	*bytes = cursor_part(items, size);
	cursor_bytes(items, -size % sizeof(uint64_t));
	return !items->overrun;
}

bool memory_read(struct python_memory *memory, uint64_t address, void *to, size_t size);
bool memory_read_cached(struct python_memory *memory, struct page_cache *cache, uint64_t address,
			void *to, size_t size);
uint64_t memory_word(struct python_memory *memory, uint64_t address);
/* Appends a str as UTF-8, cut at the limit. False if no str is there. */
bool memory_add_string(struct python_memory *memory, uint64_t address, struct buffer *out);
/* Appends the contents of a bytes object. False if none is there, or it is longer than `most`. */
bool memory_add_bytes(struct python_memory *memory, uint64_t address, size_t most,
		      struct buffer *out);

/* Members of a structure that has been copied. The offsets are ours, and within the copy. */
static inline uint64_t word_at(const uint8_t *copy, size_t offset)
{
	struct cursor member = cursor_over(copy + offset, sizeof(uint64_t));

	return cursor_u64(&member);
}

static inline int32_t int_at(const uint8_t *copy, size_t offset)
{
	struct cursor member = cursor_over(copy + offset, sizeof(int32_t));

	return (int32_t)cursor_u32(&member);
}
