/* Deleting what only dropped slices used. Call these inside a transaction, with totals settled. */
#pragma once

#include "lib/store/rows.h"

/* Every run that has no slices, but for `kept`. */
void sweep_runs(struct database *db, int64_t kept);
/* Both return whether any went. An image takes its symbols with it. */
bool sweep_images(struct database *db);
bool sweep_symbols(struct database *db, struct codec *codec);
/* About how much of the file the symbols take. */
int64_t sweep_symbol_bytes(struct database *db);
