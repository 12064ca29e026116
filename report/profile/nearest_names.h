/* What may have been meant by a name in -i or -e that no function has. */
#pragma once

#include "report/profile/profile.h"

#define NEAREST_NAMES "The nearest names: "

/* Appends one sentence: the nearest names if there are any, and else how -i takes names. */
void nearest_names_add(struct profile *profile, struct buffer *out);
/*
 * Notes each name of -i and -e that no function has, on either side of a comparison. `before` may
 * be NULL. Call it after the report is written, since callers are named only when they are needed.
 */
void nearest_names_note_unmatched(struct profile *profile, struct profile *before);
