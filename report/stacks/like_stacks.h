/*
 * Adds up the samples that a call graph cannot tell apart, so that it walks each such stack once.
 * Their stacks have the same functions, whatever the addresses and however deep a function calls
 * itself.
 */
#pragma once

#include "report/profile/profile.h"

/* Appends the first sample of each kind, with the amounts of all. It may leave some apart. */
void like_stacks_merge(struct profile *profile, sample_list *merged);
