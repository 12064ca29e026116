/* Pairing events, and a test of two counts that allows for sampling noise alone. */
#pragma once

#include "report/profile/profile.h"

/* The event of `before` that has the same name and mask, at whatever rate; or TALLY_NONE. */
uint32_t compare_event(const struct profile *before, const struct profile *after, uint32_t event);

/* The chance of shares at least this far apart if nothing changed. All four are samples. */
double compare_chance(uint64_t before, uint64_t before_total, uint64_t after, uint64_t after_total);

/* Of so many tests, those whose chance is at most the result are significant. */
double compare_cutoff(const double *chances, size_t count);

/* The change of a share in percent of the old share: infinite if new, and -100 if gone. */
double compare_change(double before, double after);
