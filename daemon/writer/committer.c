#include "daemon/writer/committer.h"

#include <errno.h>
#include <libgen.h>
#include <unistd.h>

#include "daemon/writer/run_sums.h"
#include "lib/base/clock.h"
#include "lib/base/thread.h"
#include "lib/store/directory.h"

struct committer {
	char *path;
	struct session_options options;
	pthread_t thread;
	bool has_thread;

	pthread_mutex_t store_lock;    /* held across SQLite calls; guards the next six */
	struct session_writer *writer; /* NULL between runs, and after its file was removed */
	struct run run;
	struct run_sums sums;
	bool run_changed, between_runs;
	uint64_t openings;

	pthread_mutex_t lock; /* guards the rest, and is never held for long */
	pthread_cond_t changed;
	struct tally slice;
	bool waiting, ending;
	uint64_t attempts_begun, attempts_ended, attempts_wanted;
	struct error error;
};

static bool open_session(struct committer *committer, struct error *err)
{
	if (committer->writer)
		return true;
	if (committer->between_runs)
		return fail(err, "%s is closed", committer->path);
	AUTO_FREE char *path = xstrdup(committer->path);
	char *samples = dirname(path);

	if (committer->openings && access(samples, F_OK) &&
	    !session_directory_create(dirname(samples), &committer->options, err))
		return false;
	committer->writer = session_writer_open(committer->path, &committer->options, err);
	committer->openings += committer->writer != NULL;
	committer->run_changed = true;
	return committer->writer != NULL;
}

static bool prepare(struct committer *committer, struct error *err)
{
	if (!open_session(committer, err) ||
	    (committer->run_changed && !session_put_run(committer->writer, &committer->run, err)))
		return false;
	committer->run_changed = false;
	return true;
}

static void replace_run(struct committer *committer, const struct run *run)
{
	run_free(&committer->run);
	run_copy(&committer->run, run);
	run_sums_update(&committer->sums, &committer->run);
	committer->run_changed = true;
}

static bool try_append(struct committer *committer, struct error *err)
{
	if (!prepare(committer, err) || !session_append(committer->writer, &committer->slice, err))
		return false;
	run_sums_note_stored(&committer->sums);
	return true;
}

static bool store_slice(struct committer *committer, struct error *err)
{
	HOLD(&committer->store_lock);

	if (try_append(committer, err))
		return true;
	/* A log that cannot be emptied would corrupt whatever file now has the name. */
	if (!committer->writer || (!access(committer->path, F_OK) &&
				   (err->code != ENOENT || !session_rescue(committer->writer))))
		return false;
	/* The file was taken away. Copies of it may exist, so its successor is another run. */
	session_writer_close(TAKE(committer->writer), NULL);
	run_renew_uuid(&committer->run);
	committer->run.started = committer->slice.start;
	run_sums_restart(&committer->sums, &committer->run);
	return try_append(committer, err);
}

static void *commit_slices(void *argument)
{
	struct committer *committer = argument;
	HOLD(&committer->lock);

	for (int64_t retry = 0; !committer->ending;) {
		const bool wanted = committer->attempts_begun < committer->attempts_wanted;
		struct error err = { 0 };

		if (!committer->waiting) {
			pthread_cond_wait(&committer->changed, &committer->lock);
			continue;
		}
		if (!wanted && thread_wait_until(&committer->changed, &committer->lock, retry))
			continue;
		committer->attempts_begun++;
		pthread_mutex_unlock(&committer->lock);
		const bool stored = store_slice(committer, &err);

		if (stored)
			tally_free(&committer->slice);
		pthread_mutex_lock(&committer->lock);
		committer->waiting = !stored;
		committer->error = stored ? (struct error){ 0 } : err;
		committer->attempts_ended++;
		pthread_cond_broadcast(&committer->changed);
		retry = clock_monotonic() + SECOND;
	}
	return NULL;
}

struct committer *committer_open(const char *path, const struct session_options *options,
				 const struct run *run, struct error *err)
{
	struct committer *committer = xcalloc(1, sizeof *committer);

	*committer = (struct committer){ .path = xstrdup(path),
					 .options = *options,
					 .store_lock = PTHREAD_MUTEX_INITIALIZER,
					 .lock = PTHREAD_MUTEX_INITIALIZER,
					 .changed = PTHREAD_COND_INITIALIZER };
	committer->has_thread = committer_begin_run(committer, run, err) &&
				thread_start(&committer->thread, commit_slices, committer, err);
	if (committer->has_thread)
		return committer;
	committer_free(committer);
	return NULL;
}

void committer_free(struct committer *committer)
{
	if (!committer)
		return;
	if (committer->has_thread) {
		pthread_mutex_lock(&committer->lock);
		committer->ending = true;
		pthread_cond_broadcast(&committer->changed);
		pthread_mutex_unlock(&committer->lock);
		pthread_join(committer->thread, NULL);
	}
	if (committer->writer)
		session_writer_close(committer->writer, NULL);
	if (committer->waiting)
		tally_free(&committer->slice);
	run_free(&committer->run);
	free(committer->path);
	free(committer);
}

bool committer_is_idle(struct committer *committer)
{
	HOLD(&committer->lock);

	return !committer->waiting;
}

/*
 * If the session was removed, the run has gone on under a new UUID and start time, which it keeps.
 */
static void update_run(struct committer *committer, const struct run *run)
{
	HOLD(&committer->store_lock);
	const struct run before = committer->run;

	replace_run(committer, run);
	if (strcmp(before.uuid, run->uuid) != 0) {
		memcpy(committer->run.uuid, before.uuid, sizeof before.uuid);
		committer->run.started = before.started;
	}
}

void committer_submit(struct committer *committer, struct tally *slice, const struct run *run)
{
	if (run)
		update_run(committer, run);
	HOLD(&committer->lock);

	committer->slice = *slice;
	committer->waiting = true;
	committer->attempts_wanted = committer->attempts_begun + 1;
	pthread_cond_broadcast(&committer->changed);
	tally_init(slice);
}

bool committer_wait(struct committer *committer, struct error *err)
{
	HOLD(&committer->lock);

	const uint64_t wanted = committer->attempts_wanted = committer->attempts_begun + 1;

	pthread_cond_broadcast(&committer->changed);
	while (committer->waiting && committer->attempts_ended < wanted)
		pthread_cond_wait(&committer->changed, &committer->lock);
	return !*committer->error.message || fail(err, "%s", committer->error.message);
}

void committer_last_error(struct committer *committer, struct error *err)
{
	HOLD(&committer->lock);

	*err = committer->error;
}

bool committer_add_names(struct committer *committer, const struct tally *names, struct error *err)
{
	HOLD(&committer->store_lock);

	return prepare(committer, err) && session_add_names(committer->writer, names, err);
}

uint64_t committer_names_generation(struct committer *committer)
{
	HOLD(&committer->store_lock);

	return (committer->openings << 32) +
	       (committer->writer ? session_names_generation(committer->writer) : 0);
}

bool committer_update_views(struct committer *committer, struct error *err)
{
	HOLD(&committer->store_lock);

	return prepare(committer, err) && session_update_views(committer->writer, err);
}

void committer_expect_end(struct committer *committer)
{
	HOLD(&committer->store_lock);

	if (committer->writer)
		session_allow_excess(committer->writer);
}

bool committer_end_run(struct committer *committer, const struct run *run, struct error *err)
{
	update_run(committer, run);
	HOLD(&committer->store_lock);
	const bool stored = prepare(committer, err);

	committer->between_runs = true;
	return (!committer->writer ||
		session_writer_close(TAKE(committer->writer), stored ? err : NULL)) &&
	       stored;
}

bool committer_begin_run(struct committer *committer, const struct run *run, struct error *err)
{
	HOLD(&committer->store_lock);

	committer->sums = (struct run_sums){ 0 };
	replace_run(committer, run);
	committer->between_runs = false;
	return prepare(committer, err);
}
