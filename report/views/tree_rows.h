/* The rows of --tree: one for each node of the call tree that -t may let through. */
#pragma once

#include "report/table/listing.h"

/* Only tree_rows_build may build a listing with it. */
extern const struct grouping tree_grouping;

/*
 * A node is a ROW_INCLUSIVE whose key holds its parent's row, so the two sides of a comparison meet
 * in one tree and get the usual verdicts. Returns false if -i and -e leave no node at all.
 */
bool tree_rows_build(struct listing *listing, const struct report *report);
