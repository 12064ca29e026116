/* The names that people type for images and events. */
#pragma once

#include "lib/store/tally.h"

/*
 * Sets `mark` in `marks[image]` for each image that the pattern means, and says if there is one.
 * The first reading that fits any image wins: a path, with links resolved; a file name; a glob
 * over the path or the file name; a program in $PATH.
 */
bool pattern_mark_images(const struct tally *tally, const char *pattern, uint8_t mark,
			 uint8_t *marks);
/* Case and perf's modifiers aside, and taking the common names for an event as one. */
bool event_names_are_alike(const char *a, const char *b);
/* Whether the event's periods are nanoseconds. */
bool event_name_is_clock(const char *name);
/* The PMU is the "cpu_core" of "cpu_core/cycles/". Names that have none share one. */
bool event_names_share_pmu(const char *a, const char *b);
bool event_names_differ_in_pmu_only(const char *a, const char *b);
/* A glob that ignores case, or a name that is alike. */
bool pattern_matches_event(const char *pattern, const char *name);
