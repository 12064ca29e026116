/* Deleting what only dropped slices used. Call these inside a transaction. */
#pragma once

#include "lib/store/rows/rows.h"

/* Every run that has no slices, but for `kept`. */
void sweep_runs(struct database *db, int64_t kept);
/* Every task that no slice has. */
void sweep_tasks(struct database *db);
/* Returns whether any went. An image takes its symbols with it. The totals must be up to date. */
bool sweep_images(struct database *db);

/*
 * A search for unused symbols, which takes many steps in a large session. All zeroes means that
 * none is under way.
 */
struct symbol_sweep {
	uint8_t *used;           /* a bit for each symbol id, set if the symbol is in use */
	int64_t lowest, highest; /* the range of the ids that have a bit */
	int64_t judged;          /* the symbols up to this id are dealt with */
	struct table runs;       /* how far each has been read */
};

void symbol_sweep_begin(struct symbol_sweep *sweep, struct database *db);
/*
 * Does a bounded amount of work, and returns whether any symbols went. While the sweep is under
 * way, a step must follow each sweep_images in its transaction, and a rollback must end the sweep.
 */
bool symbol_sweep_step(struct symbol_sweep *sweep, struct database *db, struct codec *codec);
/* Leaves it at rest. */
void symbol_sweep_free(struct symbol_sweep *sweep);
/* About how much of the file the symbols take. */
int64_t sweep_symbol_bytes(struct database *db);
