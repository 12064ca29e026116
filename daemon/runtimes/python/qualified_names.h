/*
 * Before 3.11 a code object knows only its bare name, such as `feed`. The function that was made
 * from it knows `Parser.feed`, so the functions of its module are searched, through its globals.
 */
#pragma once

#include "daemon/runtimes/python/code.h"
#include "lib/base/table.h"

struct qualified_names {
	struct table of_code; /* the address of each one's qualified name */
	struct table modules; /* how many globals each had when it was searched */
};

void qualified_names_init(struct qualified_names *names);
void qualified_names_free(struct qualified_names *names);
/* Replaces the code's bare `name` with the qualified one, if that can be found. */
void qualified_names_apply(struct qualified_names *names, struct python_memory *memory,
			   uint64_t code, const struct code_header *header, uint64_t globals,
			   struct buffer *name);
