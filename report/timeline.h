/* Gathering a profile's timeline. What is selected is known only once every slice is read. */
#pragma once

#include "report/selection.h"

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

/* Has the query pass each slice to the history. */
void history_begin(struct history *history, bool by_address, struct session_query *query);
/* Hands the summed counts back to the tally that was read. */
void history_end(struct history *history, struct tally *tally);
void history_free(struct history *history);

void timeline_build(struct history *history, const struct selection *selection);
