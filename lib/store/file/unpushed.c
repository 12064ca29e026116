#include "lib/store/unpushed.h"

#include <dirent.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <inttypes.h>
#include <unistd.h>

#include "lib/base/clock.h"
#include "lib/base/file.h"
#include "lib/base/message.h"
#include "lib/store/file/side_files.h"

#define MARK ".pushed"
#define PREFIX "unpushed-"

enum {
	SECONDS_PER_DAY = 86400
};

static char *path_beside(const char *session, const char *name)
{
	return xasprintf("%.*s%s", (int)(text_base_name(session) - session), session, name);
}

static int open_directory(const char *session)
{
	AUTO_FREE char *directory = path_beside(session, ".");

	return open(directory, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
}

int unpushed_mark_directory(const char *session)
{
	AUTO_FREE char *path = path_beside(session, MARK);
	AUTO_CLOSE int mark = file_open_plain(path, O_CREAT, NULL);
	const int directory = open_directory(session);

	futimens(mark, NULL);
	fcntl(directory, F_OFD_SETLK, &(struct flock){ .l_type = F_RDLCK, .l_len = 1 });
	return directory;
}

static bool is_pushed(const char *session)
{
	AUTO_CLOSE int directory = open_directory(session);
	struct flock lock = { .l_type = F_WRLCK, .l_len = 1 };
	struct stat mark;

	return (!fcntl(directory, F_OFD_GETLK, &lock) && lock.l_type != F_UNLCK) ||
	       (!fstatat(directory, MARK, &mark, AT_SYMLINK_NOFOLLOW) &&
		mark.st_mtime >
			clock_wall() / SECOND - (int64_t)UNPUSHED_MARK_DAYS * SECONDS_PER_DAY);
}

/* Matches kept sessions, but not their drafts and side files, whose names have a further dash. */
static int is_kept(const struct dirent *entry)
{
	return !fnmatch(PREFIX "*", entry->d_name, 0) &&
	       fnmatch(PREFIX "*-*", entry->d_name, 0) != 0;
}

void unpushed_list(const char *session, text_list *paths)
{
	AUTO_FREE char *directory = path_beside(session, ".");
	struct dirent **entries = NULL;
	const int count = scandir(directory, &entries, is_kept, alphasort);

	for (int i = 0; i < count; i++) {
		VECTOR_PUSH(paths, path_beside(session, entries[i]->d_name));
		free(entries[i]);
	}
	free((void *)entries);
}

static int64_t size_of(const char *path)
{
	struct stat status;

	return lstat(path, &status) ? 0 : status.st_size;
}

char *unpushed_reserve(const char *session)
{
	AUTO(text_list_free) text_list kept = { 0 };
	int64_t bytes = size_of(session);

	if (!is_pushed(session))
		return NULL;
	unpushed_list(session, &kept);
	for (size_t newer = 1; newer <= kept.count; newer++) {
		const char *path = kept.items[kept.count - newer];

		bytes += size_of(path);
		if ((newer >= UNPUSHED_MOST_SESSIONS || bytes > UNPUSHED_MOST_BYTES) &&
		    side_files_remove_all(path, NULL))
			message_warning("too many sessions were kept for pcfleet, so %s was "
					"removed; whatever had not been pushed of it is lost",
					path);
	}
	AUTO_FREE char *name = xasprintf(PREFIX "%019" PRId64, clock_wall());

	return path_beside(session, name);
}
