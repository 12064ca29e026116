/*
 * Gathering a profile's timeline. The store sums the counts by step as it reads them. Which of them
 * are selected is known only afterwards, and the intervals are built then.
 */
#pragma once

#include "report/profile/load/selection.h"

typedef VECTOR(struct session_slice) slice_span_list;

/* A round step that gives at most about `intervals` rows. The tally is the one that listed them. */
int64_t timeline_choose_step(const struct profile_request *request, const struct tally *tally,
			     slice_span_list *slices);
/* `slices` are those that were read into `steps`. Fails if there would be too many intervals. */
bool timeline_build(const struct selection *selection, const struct session_timeline *steps,
		    const slice_span_list *slices, struct error *err);
