#include "control/common/history.h"

#include <dirent.h>
#include <inttypes.h>
#include <sys/stat.h>

#include "lib/base/memory.h"
#include "lib/config/recording.h"
#include "lib/config/session_name.h"
#include "lib/store/directory.h"
#include "lib/store/move.h"
#include "lib/store/reader.h"

typedef VECTOR(uint64_t) unnamed_numbers;

static char *unnamed_path(const char *directory, uint64_t number)
{
	AUTO_FREE char *name = xasprintf(RECORDING_UNNAMED_PREFIX "%" PRIu64, number);

	return session_path(directory, name);
}

static int newest_first(const void *a, const void *b)
{
	const uint64_t first = *(const uint64_t *)a, second = *(const uint64_t *)b;

	return (first < second) - (first > second);
}

static void list_unnamed(const char *directory, unnamed_numbers *numbers)
{
	AUTO_FREE char *samples = xasprintf("%s/samples", directory);
	DIR *listing = opendir(samples);

	if (!listing)
		return;
	for (const struct dirent *entry; (entry = readdir(listing));) {
		AUTO_FREE char *name = session_stem(entry->d_name);
		const uint64_t number = session_name_unnamed_number(name);

		if (number && text_ends_with(entry->d_name, SESSION_SUFFIX))
			VECTOR_PUSH(numbers, number);
	}
	closedir(listing);
	if (numbers->count)
		qsort(numbers->items, numbers->count, sizeof *numbers->items, newest_first);
}

/* One that cannot be removed now is tried again after the next recording. */
static void remove_oldest(const char *directory)
{
	AUTO_VECTOR unnamed_numbers numbers = { 0 };
	off_t bytes = 0;

	list_unnamed(directory, &numbers);
	for (size_t i = 0; i < numbers.count; i++) {
		AUTO_FREE char *path = unnamed_path(directory, numbers.items[i]);
		struct stat status;

		bytes += lstat(path, &status) ? 0 : status.st_size;
		if (i >= HISTORY_MOST_SESSIONS || bytes > HISTORY_MOST_BYTES)
			session_remove(path, NULL);
	}
}

static const struct run *last_run(const char *session, struct tally *tally)
{
	tally_init(tally);
	return session_read_runs(session, tally, NULL) && tally->runs.count
		       ? &tally->runs.items[tally->runs.count - 1]
		       : NULL;
}

/* Whether --name made a copy of this session, which is still there. */
static bool has_named_copy(const char *directory, const char *session)
{
	AUTO(tally_free) struct tally original;
	const struct run *run = last_run(session, &original);
	const char *name = run ? run_property(run, RECORDING_NAME) : NULL;

	if (!name || !session_name_check(name, NULL))
		return false;
	AUTO_FREE char *path = session_path(directory, name);
	AUTO(tally_free) struct tally copy;
	const struct run *copied = last_run(path, &copy);

	return copied && !strcmp(copied->uuid, run->uuid);
}

static bool is_file(const char *path)
{
	struct stat status;

	return !lstat(path, &status) && S_ISREG(status.st_mode);
}

bool history_keep_previous(const char *directory, struct error *err)
{
	AUTO_FREE char *previous = session_path(directory, SESSION_PREVIOUS);
	AUTO_VECTOR unnamed_numbers numbers = { 0 };

	if (!is_file(previous) || has_named_copy(directory, previous))
		return true;
	list_unnamed(directory, &numbers);
	AUTO_FREE char *kept = unnamed_path(directory, numbers.count ? numbers.items[0] + 1 : 1);

	if (!session_move(previous, kept, false, err))
		return false;
	remove_oldest(directory);
	return true;
}

bool history_replace(const char *from, const char *to, struct error *err)
{
	AUTO_FREE char *stem = session_stem(to);
	AUTO_FREE char *old = xasprintf("%s.old" SESSION_SUFFIX, stem);

	return (!is_file(to) || session_move(to, old, true, err)) &&
	       session_move(from, to, true, err);
}
