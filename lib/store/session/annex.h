/*
 * The releases that wrote format 1 could leave a second session, NAME.db-annex, beside one that a
 * reader kept them from writing. Nothing writes an annex any more. Readers read both files, and the
 * first writer, move or copy folds the annex into its session.
 */
#pragma once

#include "lib/store/file/session_file.h"
#include "lib/store/rows/rows.h"

#define ANNEX_SUFFIX "-annex"

bool annex_exists(const char *session);

/* Opens the annex alone. Its database stays NULL if there is none, or if it goes meanwhile. */
bool annex_read(const char *session, struct snapshot *annex, struct error *err);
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
