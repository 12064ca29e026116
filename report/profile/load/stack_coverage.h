/* How many of a profile's samples have stacks, and how many of those are whole. */
#pragma once

#include "report/profile/load/selection.h"

/* For `stacked_events_only`, before any sample is taken. */
void stack_coverage_drop_bare_events(struct selection *selection);
/* Counts and remarks on them. A sample with no stack, among others that have one, is truncated. */
void stack_coverage_assess(struct profile *profile);
/* Once it is assessed. */
double stack_coverage_percent_whole(const struct profile *profile);
/* Whether any selected run was recorded with stacks. */
bool stack_coverage_was_asked(const struct profile *profile);
