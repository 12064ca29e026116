/*
 * Comparing two profiles. Runs differ in length and rate, so what is compared is a row's share of
 * its profile, and a change counts only if sampling noise cannot explain it.
 */
#pragma once

#include "report/profile/profile.h"

/* The event of `before` that has the same name and mask, at whatever rate; or TALLY_NONE. */
uint32_t compare_event(const struct profile *before, const struct profile *after, uint32_t event);

/*
 * For each image of `before`, the path that it goes by in `after`: its own, or that of the image
 * with its name. The strings are in the pool of `after`; the caller frees the array.
 */
const char **compare_image_paths(const struct profile *before, struct profile *after);

/* The chance of shares at least this far apart if nothing changed. All four are samples. */
double compare_chance(uint64_t before, uint64_t before_total, uint64_t after, uint64_t after_total);

/* Of so many tests, those whose chance is at most the result are significant. */
double compare_cutoff(const double *chances, size_t count);

/* The change of a share in percent of the old share: infinite if new, and -100 if gone. */
double compare_change(double before, double after);
