/*
 * Keeping old recordings, so that a new one never destroys a baseline.
 *
 * A session that is about to lose the name `previous` becomes unnamed-N, where N is one more than
 * any in use. The oldest of these are removed once they pass the limits below. Sessions with any
 * other name are never touched.
 */
#pragma once

#include "lib/base/error.h"

enum {
	HISTORY_MOST_SESSIONS = 20,
	HISTORY_MOST_BYTES = 1 << 30, /* in all of them together */
};

/* Call it before replacing the directory's `previous` session. */
bool history_keep_previous(const char *directory, struct error *err);
/* Moves `from` to `to`, which ends in .db. A session that was there is kept as NAME.old.db. */
bool history_replace(const char *from, const char *to, struct error *err);
