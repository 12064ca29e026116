/*
 * From 3.11, one activation runs many calls. The sample gives the innermost and the address of its
 * frame, and its callers come from a look that saw the same.
 */
#pragma once

#include "daemon/runtimes/python/match.h"

/* If `voting`, every word is tried, and the matcher learns from all of them. */
struct match match_inlined(struct matcher *matcher, const struct activation *activation,
			   bool voting);
