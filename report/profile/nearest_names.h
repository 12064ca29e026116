/* What may have been meant by a name in -i that no function has. */
#pragma once

#include "report/profile/profile.h"

#define NEAREST_NAMES "The nearest names: "

/* Appends one sentence: the nearest names if there are any, and else how -i takes names. */
void nearest_names_add(struct profile *profile, struct buffer *out);
