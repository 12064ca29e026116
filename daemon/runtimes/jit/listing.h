/*
 * The two files in which runtimes list their generated code: perf maps (a line of text for each
 * function) and jitdump (binary records with times). They grow while the program runs, so they are
 * read in steps, by the sandbox.
 */
#pragma once

#include "daemon/sandbox/sandbox.h"

enum jit_format {
	JIT_PERF_MAP,
	JIT_DUMP
};

/* How far a file has been read. `check` shows whether it has been rewritten since. */
struct jit_position {
	uint64_t offset, check;
};

struct jit_entry {
	uint64_t start, size;
	int64_t time; /* monotonic; 0 if the file does not say */
	const char *name;
};

/* Moves the position on, and returns the whole entries passed, for jit_listing_next. */
bool jit_listing_ask(struct sandbox *sandbox, int fd, const char *path, enum jit_format format,
		     struct jit_position *position, struct cursor *entries);
bool jit_listing_next(struct cursor *entries, struct jit_entry *entry);

/* The sandbox's side. */
bool jit_listing_answer(int fd, struct cursor question, struct buffer *answer);
