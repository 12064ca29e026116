/*
 * A long run's summary is the sum of its settled slices, as READ_BY_IMAGE gives them. A report by
 * image reads it in their place. It holds nothing that they do not, so one that is missing, damaged
 * or out of step costs only time, and the writer makes it again.
 */
#pragma once

#include "lib/store/reader.h"
#include "lib/store/rows/rows.h"

#define SUMMARY_PARTS (READ_COUNTS | READ_BY_IMAGE | READ_NO_PROCESSES)

/* Adds the slices that are about to be settled. `all` is every slice of the session. */
void summaries_update(struct database *db, struct codec *codec, const slice_row_list *all);
/* Takes out settled slices that are about to be deleted. */
void summaries_subtract(struct database *db, struct codec *codec, const struct slice_row *slices,
			size_t count);

/*
 * Adds the summary of the run with this id to the loader's tally, in which the run has the number
 * `run`. `samples` is what the run's settled slices hold. Returns false, having added nothing,
 * unless the summary is sound and holds just as many.
 */
bool summary_load(struct slice_loader *loader, int64_t id, uint32_t run, uint64_t samples);
