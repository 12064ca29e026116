/* Finds a frame whose address is kept just below the stack pointer, where no copy reaches. */
#pragma once

#include "daemon/unwind/unwind.h"

enum {
	RED_ZONE = 128 /* bytes below the stack pointer that x86-64 code may use */
};

/*
 * For code at `pc` whose row has an indirect CFA. `stack` is the copy from `stack_pointer` upwards.
 * False unless the stack shows where the frame is.
 */
bool red_zone_find_cfa(const struct unwinder *unwinder, const struct unwind_row *row, uint64_t pc,
		       uint64_t stack_pointer, struct cursor stack, uint64_t *cfa);
