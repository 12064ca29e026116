/*
 * The kernel copies a stack in an interrupt, so it stops at the first page that is not in memory.
 * A buffer that a thread has only partly used is such a hole, and would cut every stack beneath it.
 * Reading the hole once maps the shared page of zeroes there, which takes no memory and lets later
 * copies through.
 */
#pragma once

#include "daemon/sandbox/sandbox.h"
#include "daemon/unwind/unwind.h"
#include "lib/base/table.h"

struct stack_holes {
	uint64_t slice;
	struct table filled; /* in that slice; a hole can return when its stack is reused */
};

void stack_holes_init(struct stack_holes *holes);
void stack_holes_free(struct stack_holes *holes);

/* Whether it was a hole that kept those bytes out of the kernel's copy. */
bool stack_hole_explains(const struct record *record, struct unwind_shortfall shortfall);
void stack_holes_fill(struct stack_holes *holes, struct sandbox *sandbox, uint64_t slice,
		      uint32_t tid, struct unwind_shortfall hole);
