/* Two levels of inlining, in a file of their own. */
#pragma once

#include "tests/workloads/spin.h"

static inline __attribute__((always_inline)) double inner_helper(double seconds)
{
	return spin(seconds) + 1; /* calls spin */
}

static inline __attribute__((always_inline)) double outer_helper(double seconds)
{
	return inner_helper(seconds) - 1; /* calls inner_helper */
}
