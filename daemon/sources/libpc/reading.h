/*
 * A reading: the figures of a libpc region at one moment, packed. The sandbox takes it, and the
 * collector, which trusts it no more than the region, subtracts the one before.
 */
#pragma once

#include "daemon/sandbox/sandbox.h"
#include "lib/store/path_figures.h"

/* Empties the lane, unless that is the program's own. The reading lasts until the next question. */
bool reading_ask(struct sandbox *sandbox, int region, uint32_t lane, struct cursor *reading);
/* In the sandbox. */
bool reading_answer(int region, struct cursor question, struct buffer *answer);

struct path_cost reading_cost(struct cursor reading);

typedef void reading_visitor(void *context, const char *name, uint32_t cpu,
			     const struct path_figures *figures);

/* Visits each counter and CPU that has changed. `before` may be empty. */
void reading_subtract(struct cursor reading, struct cursor before, reading_visitor *visit,
		      void *context);
