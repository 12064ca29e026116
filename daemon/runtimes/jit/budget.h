/*
 * What the generated code of all processes together may cost. Any user can start any number of
 * runtimes with maps of any size, and that may cost names, but not the collector's time or memory.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/param.h>

#include "lib/base/clock.h"

/* Reading may take this long at a stretch, and in the long run one part in JIT_TIME_PARTS. */
#define JIT_TIME_BURST (2 * SECOND)

enum {
	JIT_TIME_PARTS = 4,
	JIT_BYTES_EACH = 32 << 20,
	JIT_BYTES_ALL = 256 << 20
};

/* All zeroes is unspent. Times are monotonic. */
struct jit_budget {
	size_t bytes;
	int64_t repaid_at; /* when the time that reading has taken will have been earned back */
};

static inline bool jit_budget_has_time(const struct jit_budget *budget, int64_t now)
{
	return budget->repaid_at - now < JIT_TIME_BURST * (JIT_TIME_PARTS - 1);
}

static inline void jit_budget_spend(struct jit_budget *budget, int64_t began, int64_t ended)
{
	budget->repaid_at = MAX(budget->repaid_at, began) + (ended - began) * JIT_TIME_PARTS;
}
