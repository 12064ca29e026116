/*
 * How functions of interpreted and JIT-compiled languages are stored as frames.
 *
 * An image of kind IMAGE_SOURCE is one source file: its path is the file's, and its identity is the
 * language. An offset holds a hash of the function's name, its first line and the line that runs.
 * So a function is an ordinary symbol that covers all its lines, and it has the same offsets in
 * every process and on every machine, which is all that merging needs.
 *
 * Source frames are added to a stack and replace nothing. They are the callers of the native frame
 * that runs them, which is an interpreter's loop or compiled code, so the leaf of a stack is
 * native. A sample without a stack may have a source function as its leaf.
 */
#pragma once

#include "lib/image/elf/image_layout.h"

/* The path of the image whose one frame says that the source frames above it are missing. */
#define SOURCE_GAP "[truncated]"

/*
 * A run property: the ids of the users whose processes named source files, with commas between
 * them. SOURCE_USER_UNKNOWN stands for any that could not be found out.
 */
#define SOURCE_USERS "source.users"
#define SOURCE_USER_UNKNOWN "unknown"

enum {
	SOURCE_LINE_BITS = 20,
	SOURCE_LAST_LINE = (1 << SOURCE_LINE_BITS) - 1,
	SOURCE_HASH_BITS = 23,
};

/* A line that is unknown, or past the last that fits, is 0. */
static inline uint64_t source_stored_line(uint64_t line)
{
	return line <= SOURCE_LAST_LINE ? line : 0;
}

/* The hash is FNV-1a. Sessions store it, so it must not change. The name is not copied. */
static inline struct image_symbol source_function(const char *name, uint64_t first_line)
{
	uint32_t hash = 2166136261U;

	for (const char *at = name; *at; at++)
		hash = (hash ^ (uint8_t)*at) * 16777619U;
	hash = (hash ^ hash >> SOURCE_HASH_BITS) & ((1U << SOURCE_HASH_BITS) - 1);
	return (struct image_symbol){
		.offset = ((uint64_t)hash << SOURCE_LINE_BITS | source_stored_line(first_line))
			  << SOURCE_LINE_BITS,
		.size = SOURCE_LAST_LINE + 1,
		.name = name,
	};
}

static inline uint64_t source_offset(const struct image_symbol *function, uint64_t line)
{
	return function->offset + source_stored_line(line);
}

static inline uint32_t source_line_of(uint64_t offset)
{
	return offset & SOURCE_LAST_LINE;
}

static inline uint32_t source_first_line_of(uint64_t offset)
{
	return source_line_of(offset >> SOURCE_LINE_BITS);
}
