/*
 * How samples become the rows of a listing. A view's grouping takes each sample from a grouper,
 * builds the key of every row that the sample belongs in, and counts it there. The grouper looks
 * after columns and totals, and makes the two sides of a comparison meet in the same rows.
 */
#pragma once

#include "report/table/listing.h"

/* One profile on its way into a listing. */
struct grouper {
	struct listing *listing;
	struct profile *profile;
	const sample_list *samples; /* the profile's, unless the grouping first puts its own here */
	const struct profile_sample *sample; /* the sample that grouper_next last took */
	uint32_t part;                       /* that sample's owner, as a row's key holds it */

	/* The rest is private. */
	size_t next, slot, serial;
	uint32_t *parts; /* for each task, one more than its part; NULL if rows are not divided */
};

/* Takes the next sample in hand; false after the last. */
bool grouper_next(struct grouper *grouper);

/* The key of the sample's application, and that of a function in it. */
struct row_key grouper_main_key(const struct grouper *grouper);
struct row_key grouper_symbol_key(const struct grouper *grouper, uint32_t function);
/* The function that the sample counts in. */
uint32_t grouper_function(const struct grouper *grouper);
/* An image's path and the sample's line, as keys must hold them. */
const char *grouper_path(const struct grouper *grouper, uint32_t image);
struct source_line grouper_source(struct grouper *grouper);
/* As profile_stack, for the sample. */
bool grouper_stack(const struct grouper *grouper, frame_list *frames);

/* Finds or adds a row. `function` and `base` are as in struct row, and may be TALLY_NONE. */
uint32_t grouper_row(struct grouper *grouper, const struct row_key *key, uint32_t function,
		     uint32_t base);
/* Finds or adds a row that is only a sum, and is not shown. */
uint32_t grouper_sum(struct grouper *grouper, uint32_t parent, enum row_role role);
/* Counts the sample in the row, and returns the row. */
uint32_t grouper_count(const struct grouper *grouper, uint32_t row);
/* Counts the sample in the row and in its base, unless this stack has been there before. */
void grouper_count_once(const struct grouper *grouper, uint32_t number);
