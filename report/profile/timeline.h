/*
 * Gathering a profile's timeline. Which counts are selected is known only once every slice has been
 * read, so the history keeps a small summary of each slice, and the intervals are built afterwards.
 */
#pragma once

#include "report/profile/selection.h"

struct history_slice {
	struct session_slice slice;
	size_t first, count; /* its stretch of `moments` */
};

struct history {
	struct table counts; /* of every slice so far */
	VECTOR(struct history_slice) slices;
	VECTOR(struct tally_count) moments; /* with no stack, and no offset unless `by_address` */
	bool by_address;
};

void history_init(struct history *history, bool by_address);
/* Takes over the tally's counts, which are those of this slice. */
void history_add(struct history *history, struct tally *tally, const struct session_slice *slice);
/* Hands the summed counts back to the tally that was read. */
void history_end(struct history *history, struct tally *tally);
void history_free(struct history *history);

void timeline_build(struct history *history, const struct selection *selection);
