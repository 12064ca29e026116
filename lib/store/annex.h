/*
 * SQLite cannot begin to write a closed session while a reader has a transaction open on it. What
 * is collected meanwhile goes to the annex, a session of its own beside it. Readers read both, and
 * the first writer that gets in moves the annex's contents over.
 */
#pragma once

#include "lib/store/rows.h"

#define ANNEX_SUFFIX "-annex"

/* The caller frees it. */
char *annex_path(const char *session);
bool annex_exists(const char *session);

struct snapshot {
	struct database *db;
	int64_t live_run; /* the id of the run being written, or 0 */
};

/*
 * Opens a session for reading, and its annex if it has one. Together they hold all that was
 * committed, and may both hold some of it. The caller closes them, even on failure.
 */
bool annex_read_both(const char *path, struct snapshot *session, struct snapshot *annex,
		     struct error *err);

/* Adds what the session lacks, inside the caller's transaction, where any failure is left. */
void annex_absorb(struct database *session, struct database *annex, struct codec *codec);
/* The caller holds the writer's lock on the session. */
bool annex_remove(const char *session, struct error *err);
