/* Whether the two sides of a comparison measured the same thing. */
#pragma once

#include "report/profile/profile.h"

/* Fails if they share no event, and warns of lesser differences. */
bool comparable_check(struct profile *before, struct profile *after, struct error *err);
