/* Reads a code object: a Python function's name, file, bytecode range and lines. */
#pragma once

#include "daemon/runtimes/python/memory.h"

enum {
	LONGEST_BYTECODE = 16 << 20,
	LONGEST_LINE_TABLE = 1 << 20,
};

/* What stays the same for as long as a code object lives. It is compared as bytes. */
struct code_header {
	uint64_t name, file, line_table; /* the addresses of objects */
	struct python_range bytecode;
	uint64_t flags, first_line;
	uint64_t first_traceable; /* bytes of set-up, before which a frame is not yet a call */
	uint64_t frame_size; /* from 3.11: the bytes that a call takes in the block of frames */
	uint64_t name_hash;  /* a freed object's successor often has all the same addresses */
};

/* False if no code object is there. Replaces `name` with its name. */
bool code_read_header(struct python_memory *memory, uint64_t address, struct code_header *header,
		      struct buffer *name);
/*
 * Appends its first line, its name and its file (each with a NUL), the size of its lines, and
 * those: the bytecode offset at which each run of one line starts, and the line. Numbers are
 * varints. False, with nothing appended, if the file's name cannot be read.
 */
bool code_describe(struct python_memory *memory, const struct code_header *header,
		   struct buffer *name, struct buffer *out);

/* Whether it came from a string, as for exec(). Its file then has a name such as "<string>". */
bool code_is_generated(struct python_memory *memory, const struct code_header *header);

/* The interpreter's own shims have no traceable instruction, and are no calls. */
static inline bool code_is_shim(const struct code_header *header)
{
	return header->first_traceable >= header->bytecode.size;
}
