#include "control/pcfleet/follow.h"

#include <dirent.h>
#include <fcntl.h>
#include <libgen.h>
#include <sys/stat.h>

#include "lib/base/clock.h"
#include "lib/base/file.h"
#include "lib/base/message.h"
#include "lib/fleet/records.h"
#include "lib/store/directory.h"
#include "lib/store/move.h"
#include "lib/store/unpushed.h"

/* Shows whether a file has been written or renamed since it was last looked at. */
struct file_state {
	uint64_t inode;
	int64_t changed;
};

struct follower follower_start(const char *path)
{
	return (struct follower){ .path = path,
				  .held = -1,
				  .mark = -1,
				  .began = clock_wall(),
				  .seen = TABLE_SET_OF(const char *),
				  .finished = TABLE_SET_OF(struct file_state) };
}

void follower_free(struct follower *follower)
{
	file_close(&follower->held);
	file_close(&follower->mark);
	pool_free(&follower->strings);
	table_free(&follower->seen);
	table_free(&follower->finished);
}

static bool follows_current(const struct follower *follower)
{
	return !strcmp(text_base_name(follower->path), SESSION_CURRENT SESSION_SUFFIX);
}

bool follower_has_lost_file(struct follower *follower)
{
	struct stat held, named;

	return !fstat(follower->held, &held) &&
	       (stat(follower->path, &named) || !file_status_is_same(&held, &named));
}

static bool read_runs(const char *path, struct tally *tally)
{
	tally_init(tally);
	return session_read_runs(path, tally, NULL);
}

static void note_runs(struct follower *follower)
{
	AUTO(tally_free) struct tally tally;

	if (!read_runs(follower->path, &tally))
		return;
	VECTOR_EACH(run, &tally.runs) {
		const char *const texts[] = { pool_intern(&follower->strings, run->uuid),
					      pool_intern(&follower->strings, run->host) };

		follower->held_run = texts[0];
		for (size_t i = 0; i < COUNT_OF(texts); i++)
			table_intern(&follower->seen, (const void *)&texts[i], NULL);
	}
}

static bool has_seen(struct follower *follower, const char *text)
{
	const char *key = pool_intern(&follower->strings, text);

	return table_find(&follower->seen, (const void *)&key);
}

/*
 * Whether the session once had the name that is followed. It may have come and gone between two
 * pushes, so a run that began on the same host since the following began counts too.
 */
static bool once_had_the_name(struct follower *follower, const struct tally *tally)
{
	VECTOR_EACH(run, &tally->runs)
		if (has_seen(follower, run->uuid) ||
		    (run->started >= follower->began && has_seen(follower, run->host) &&
		     strcmp(run->collector, PULLED_COLLECTOR) != 0))
			return true;
	return false;
}

struct saved_session {
	char *path;
	struct file_state state;
};

typedef VECTOR(struct saved_session) saved_list;

static void saved_list_free(saved_list *list)
{
	VECTOR_EACH(session, list)
		free(session->path);
	VECTOR_FREE(list);
}

static void consider(struct follower *follower, const char *path, saved_list *saved)
{
	struct stat status;

	if (stat(path, &status) || file_is_same(path, follower->path))
		return;
	const struct file_state state = { status.st_ino, clock_from_timespec(status.st_ctim) };

	if (table_find(&follower->finished, &state))
		return;
	AUTO(tally_free) struct tally tally;

	if (read_runs(path, &tally) && once_had_the_name(follower, &tally))
		VECTOR_PUSH(saved, (struct saved_session){ xstrdup(path), state });
	else
		table_intern(&follower->finished, &state, NULL);
}

/* Only a directory's current session is ever saved. */
static void find_saved(struct follower *follower, saved_list *saved)
{
	AUTO_FREE char *copy = xstrdup(follower->path);
	const char *directory = dirname(copy);
	DIR *entries = follows_current(follower) ? opendir(directory) : NULL;

	if (!entries)
		return;
	for (const struct dirent *entry; (entry = readdir(entries));) {
		AUTO_FREE char *path = xasprintf("%s/%s", directory, entry->d_name);

		if (text_ends_with(path, SESSION_SUFFIX))
			consider(follower, path, saved);
	}
	closedir(entries);
}

static bool holds_run(const char *path, const char *uuid)
{
	AUTO(tally_free) struct tally tally;

	if (read_runs(path, &tally))
		VECTOR_EACH(run, &tally.runs)
			if (!uuid || !strcmp(run->uuid, uuid))
				return true;
	return false;
}

/* Whether a saved or kept session holds the run, or any run if `uuid` is NULL. */
static bool is_still_here(const struct follower *follower, const saved_list *saved,
			  const char *uuid)
{
	AUTO(text_list_free) text_list paths = { 0 };

	unpushed_list(follower->path, &paths);
	VECTOR_EACH(session, saved)
		VECTOR_PUSH(&paths, xstrdup(session->path));
	/* A session that was set aside for an empty recording gets its name back. */
	if (uuid)
		VECTOR_PUSH(&paths, xstrdup(follower->path));
	VECTOR_EACH(path, &paths)
		if (holds_run(*path, uuid))
			return true;
	return false;
}

bool follower_push_kept(struct follower *follower, session_pusher *push, void *context,
			struct error *err)
{
	AUTO(text_list_free) text_list kept = { 0 };
	/* It is held until the new mark is in place. */
	AUTO_CLOSE int old_mark = file_take(&follower->mark);
	bool pushed = true;

	if (!follows_current(follower))
		return true;
	/* The directory may have been made anew since the last push. */
	follower->mark = unpushed_mark_directory(follower->path);
	unpushed_list(follower->path, &kept);
	VECTOR_EACH(path, &kept) {
		struct stat status;

		if (stat(*path, &status))
			continue;
		const struct file_state state = { status.st_ino,
						  clock_from_timespec(status.st_ctim) };

		if (table_find(&follower->finished, &state))
			continue;
		if (!push(context, *path, err))
			pushed = false;
		else if (!session_remove(*path, NULL))
			table_intern(&follower->finished, &state, NULL);
	}
	return pushed;
}

bool follower_catch_up(struct follower *follower, session_pusher *push, void *context,
		       struct error *err)
{
	AUTO(saved_list_free) saved_list saved = { 0 };
	const bool lost = follower_has_lost_file(follower);
	const char *lost_run = lost ? TAKE(follower->held_run) : NULL;
	struct error failure;
	const struct file_route route = file_route(follower->held);
	/* pcrecord discards a recording that has nothing in it, which is no loss. */
	const bool missed = lost && !push(context, route.text, &failure) &&
			    !session_lacks(route.text, READ_COUNTS | READ_LOCKS | READ_PATHS);

	if (lost)
		file_close(&follower->held);
	if (follower->held < 0)
		follower->held = open(follower->path, O_PATH | O_CLOEXEC);
	note_runs(follower);
	find_saved(follower, &saved);
	if (missed && !is_still_here(follower, &saved, lost_run))
		message_warning("%s was removed, and what had not been pushed of it is "
				"lost: %s",
				follower->path, failure.message);
	VECTOR_EACH(session, &saved) {
		if (!push(context, session->path, err))
			return false;
		table_intern(&follower->finished, &session->state, NULL);
	}
	return true;
}
