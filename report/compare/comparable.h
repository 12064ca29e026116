/* Whether the two sides of a comparison measured the same thing. */
#pragma once

#include "report/compare/comparison.h"

/* Fails if they share no event. Warns of lesser differences, and may set the `obstacle`. */
bool comparable_check(struct comparison *comparison, struct error *err);
