/*
 * Commits slices on a thread of its own, so that a slow or full disk never holds up sampling.
 * A slice that cannot be stored is kept and tried again.
 */
#pragma once

#include "lib/store/writer.h"

struct committer;

struct committer *committer_open(const char *path, const struct session_options *options,
				 const struct run *run, struct error *err);
/* Stores nothing more. */
void committer_free(struct committer *committer);

/* Whether the last slice has been stored. */
bool committer_is_idle(struct committer *committer);
/* Only while idle. Moves the slice, and copies the run unless it is NULL for no change. */
void committer_submit(struct committer *committer, struct tally *slice, const struct run *run);
/* Waits until the slice that it has now is stored, or a new attempt has failed. */
bool committer_wait(struct committer *committer, struct error *err);
/* The message is empty unless the last attempt failed. */
void committer_last_error(struct committer *committer, struct error *err);

/* These two are for the namer's thread. The generation changes when stored names are gone. */
bool committer_add_names(struct committer *committer, const struct tally *names, struct error *err);
uint64_t committer_names_generation(struct committer *committer);

/* Brings the SQL views up to date with the stored slices. */
bool committer_update_views(struct committer *committer, struct error *err);
/*
 * Says that the run is ending. Its last slices will get no later chance, so they are stored even if
 * a reader keeps the session above its size limit.
 */
void committer_expect_end(struct committer *committer);
/* Stores the run as it ends, and closes the file. A slice that is still waiting stays waiting. */
bool committer_end_run(struct committer *committer, const struct run *run, struct error *err);
/* Opens the file again. If that fails now, each later slice tries it. */
bool committer_begin_run(struct committer *committer, const struct run *run, struct error *err);
