/* The tables behind the SQL views. Call these inside a transaction. */
#pragma once

#include "lib/store/rows/rows.h"

/* Takes in the slices and the symbols that have come since the last call. */
void totals_update(struct database *db, struct codec *codec);
/* Takes out slices that are about to be dropped. The totals must be up to date. */
void totals_subtract(struct database *db, struct codec *codec, const struct slice_row *slices,
		     size_t count);
