/* What the collector keeps of a code object, from the sandbox's description of it (code.h). */
#pragma once

#include "daemon/runtimes/runtime.h"

struct line_run {
	uint32_t offset, line;
};

struct python_function {
	struct binary *file; /* in use */
	struct image_symbol symbol;
	char *name;
	VECTOR(struct line_run) lines;
	size_t bytes; /* about how much memory it holds */
};

/* False if the description is damaged; then there is nothing to free. */
bool python_function_read(struct python_function *function, struct cursor *description,
			  struct binaries *binaries);
/* Accepts one that is all zeroes. */
void python_function_free(struct python_function *function);
uint32_t python_function_line(const struct python_function *function, uint64_t offset);
struct place python_function_place(const struct python_function *function, uint32_t line);
