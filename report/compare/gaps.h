/* What a side's samples leave out. A side with fewer samples than it earned would look faster. */
#pragma once

#include "report/compare/comparison.h"

/* Fills in each side's `gaps`, and the comparison's blind spots. */
void gaps_find(struct comparison *comparison);

/* Whether so large a part of a side is missing that a gate must not pass it. */
static inline bool gap_is_wide(double missing, double taken)
{
	return missing > 0.02 * (missing + taken);
}
