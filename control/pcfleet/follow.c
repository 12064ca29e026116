#include "control/pcfleet/follow.h"

#include <dirent.h>
#include <fcntl.h>
#include <libgen.h>
#include <sys/stat.h>

#include "lib/base/clock.h"
#include "lib/base/file.h"
#include "lib/base/message.h"
#include "lib/fleet/records.h"
#include "lib/store/annex.h"
#include "lib/store/directory.h"

/* A rename changes it, as a write does. */
struct file_state {
	uint64_t inode;
	int64_t changed;
};

struct follower follower_start(const char *path)
{
	return (struct follower){ .path = path,
				  .held = -1,
				  .began = clock_wall(),
				  .seen = TABLE_SET_OF(const char *),
				  .settled = TABLE_SET_OF(struct file_state) };
}

static char *held_path(const struct follower *follower)
{
	return xasprintf("/proc/self/fd/%d", follower->held);
}

static void note_annex(struct follower *follower)
{
	AUTO_FREE char *real = realpath(follower->path, NULL);

	if (real)
		follower->annexed = annex_exists(real);
}

bool follower_has_lost_file(struct follower *follower)
{
	struct stat held, named;

	if (fstat(follower->held, &held))
		return false;
	if (stat(follower->path, &named) || held.st_dev != named.st_dev ||
	    held.st_ino != named.st_ino)
		return true;
	note_annex(follower);
	return false;
}

static bool skip_slice(void *context, const struct tally *tally, const struct session_slice *slice)
{
	(void)context, (void)tally, (void)slice;
	return false;
}

static bool read_runs(const char *path, struct tally *tally)
{
	struct error ignored;

	tally_init(tally);
	return session_read(&path, 1, &(struct session_query){ .want_slice = skip_slice }, tally,
			    &ignored);
}

static void note_runs(struct follower *follower)
{
	AUTO(tally_free) struct tally tally;

	note_annex(follower);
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

/* A session may have come and gone between two pushes, and so hold no run that was seen. */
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

	if (table_find(&follower->settled, &state))
		return;
	AUTO(tally_free) struct tally tally;

	if (read_runs(path, &tally) && once_had_the_name(follower, &tally))
		VECTOR_PUSH(saved, (struct saved_session){ xstrdup(path), state });
	else
		table_intern(&follower->settled, &state, NULL);
}

/* Only a directory's current session is ever saved. */
static void find_saved(struct follower *follower, saved_list *saved)
{
	AUTO_FREE char *copy = xstrdup(follower->path);
	const char *directory = dirname(copy);
	DIR *entries = strcmp(text_base_name(follower->path), SESSION_CURRENT ".db") != 0
			       ? NULL
			       : opendir(directory);

	if (!entries)
		return;
	for (const struct dirent *entry; (entry = readdir(entries));) {
		AUTO_FREE char *path = xasprintf("%s/%s", directory, entry->d_name);

		if (text_ends_with(path, ".db"))
			consider(follower, path, saved);
	}
	closedir(entries);
}

static bool is_among(const saved_list *saved, const char *uuid)
{
	VECTOR_EACH(session, saved) {
		AUTO(tally_free) struct tally tally;

		if (read_runs(session->path, &tally))
			VECTOR_EACH(run, &tally.runs)
				if (!strcmp(run->uuid, uuid))
					return true;
	}
	return false;
}

static bool push_lost(const struct follower *follower, session_pusher *push, void *context,
		      struct error *err)
{
	AUTO_FREE char *path = held_path(follower);

	return push(context, path, err) &&
	       (!follower->annexed ||
		fail(err, "a program that was reading it had kept its newest data in an annex"));
}

bool follower_catch_up(struct follower *follower, session_pusher *push, void *context,
		       struct error *err)
{
	AUTO(saved_list_free) saved_list saved = { 0 };
	const bool lost = follower_has_lost_file(follower);
	const char *lost_run = lost ? TAKE(follower->held_run) : NULL;
	struct error failure;
	const bool missed = lost && !push_lost(follower, push, context, &failure);

	if (lost)
		file_close(&follower->held);
	if (follower->held < 0)
		follower->held = open(follower->path, O_PATH | O_CLOEXEC);
	note_runs(follower);
	find_saved(follower, &saved);
	if (missed && !(lost_run ? is_among(&saved, lost_run) : saved.count != 0))
		message_warning("%s was reset or removed, and what had not been pushed of it is "
				"lost: %s",
				follower->path, failure.message);
	VECTOR_EACH(session, &saved) {
		if (!push(context, session->path, err))
			return false;
		table_intern(&follower->settled, &session->state, NULL);
	}
	return true;
}
