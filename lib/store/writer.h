/* Writing a session. A writer has one run open at a time and is used by one thread at a time. */
#pragma once

#include <sys/types.h>

#include "lib/base/memory.h"
#include "lib/store/tally.h"

#define SESSION_NO_USER ((uid_t)-1)
#define SESSION_NO_GROUP ((gid_t)-1)

struct session_options {
	uid_t reader;      /* who may read the file besides its owner, or SESSION_NO_USER */
	gid_t group;       /* or SESSION_NO_GROUP */
	uint64_t max_size; /* bytes; 0 for no limit */
	bool keep_steps;   /* slices keep their milliseconds, and merge only at the size limit */
};

struct session_writer;

/*
 * Opens or creates the file, and migrates one of an older format. The error's code is EBUSY if
 * another writer has it open.
 */
struct session_writer *session_writer_open(const char *path, const struct session_options *options,
					   struct error *err);
/*
 * Updates the views, leaves a single file where readers allow it, and frees the writer even on
 * failure.
 */
bool session_writer_close(struct session_writer *writer, struct error *err);
/*
 * For a file that was moved or replaced, or whose log was removed: puts all that was committed into
 * the file itself, wherever that is now. False if a reader or a full disk is in the way.
 */
bool session_rescue(struct session_writer *writer);
/*
 * From now on, slices are stored even if a reader keeps the session above its size limit. This is
 * for a run's last slices, which will get no later chance.
 */
void session_allow_excess(struct session_writer *writer);

/*
 * Stores the run's description and makes it the one that slices belong to. Call it again when the
 * run has gained events, warnings or properties, and last with `clean` set.
 */
bool session_put_run(struct session_writer *writer, const struct run *run, struct error *err);

/*
 * Commits a slice, with any names that its images hold, then coarsens and drops old slices as
 * needed. After a failure, such as a full disk, nothing is stored and the call may be repeated.
 * The error's code is ENOENT if the file was removed. A run that goes on in another file needs a
 * new UUID, because its slices are numbered from 1 again.
 */
bool session_append(struct session_writer *writer, const struct tally *slice, struct error *err);

/*
 * Commits the `names`, `file`, segments and symbols of the tally's images, and ignores its counts.
 * Symbols that are stored already, or overlap stored ones, are skipped.
 */
bool session_add_names(struct session_writer *writer, const struct tally *names, struct error *err);
/* Changes whenever stored names were dropped, so that a caller knows to send them again. */
uint64_t session_names_generation(const struct session_writer *writer);

/* Brings the SQL views up to date with what is committed. */
bool session_update_views(struct session_writer *writer, struct error *err);
