#include "lib/store/file/side_files.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "lib/base/file.h"
#include "lib/store/directory.h"

static const char *const log_suffixes[] = { "-wal", "-shm" };

/* -1 if there is no such file. */
static int64_t side_size(const char *path, const char *suffix)
{
	AUTO_FREE char *side = xasprintf("%s%s", path, suffix);
	struct stat status;

	return lstat(side, &status) ? -1 : status.st_size;
}

uint64_t side_files_total_size(const char *path, int fd)
{
	struct stat status;
	uint64_t total = fstat(fd, &status) ? 0 : (uint64_t)status.st_size;

	for (size_t i = 0; i < COUNT_OF(log_suffixes); i++) {
		const int64_t size = side_size(path, log_suffixes[i]);

		total += size > 0 ? (uint64_t)size : 0;
	}
	return total;
}

/* Refuses anything but a regular file, because SQLite would block for ever on a FIFO. */
static bool check_side(const char *path, const char *suffix, struct error *err)
{
	AUTO_FREE char *side = xasprintf("%s%s", path, suffix);
	struct stat status;

	return lstat(side, &status) || S_ISREG(status.st_mode) ||
	       fail(err, "%s is not a regular file; remove it", side);
}

bool side_files_check(const char *path, struct error *err)
{
	return check_side(path, "-wal", err) && check_side(path, "-shm", err) &&
	       check_side(path, "-journal", err);
}

/* Another user's file is refused, because its owner could always change it behind our back. */
bool plain_file_claim(int fd, const char *path, const struct session_options *options,
		      struct error *err)
{
	struct stat status;

	if (!fstat(fd, &status) && status.st_uid != geteuid() && status.st_uid != 0)
		return fail(
			err,
			"%s belongs to another user; remove it, or name another session directory",
			path);
	return session_grant_access(fd, options, err) || fail_context(err, "%s", path);
}

static bool remove_side(const char *path, const char *suffix, struct error *err)
{
	AUTO_FREE char *side = xasprintf("%s%s", path, suffix);

	return !unlink(side) || errno == ENOENT || fail_errno(err, "cannot remove %s", side);
}

/*
 * Removes an index (the -shm file) whose log is gone. A reader may still have it mapped, so it
 * cannot be used for a new log.
 */
static bool drop_orphaned_index(const char *path, struct error *err)
{
	if (side_files_have_log(path) || side_size(path, "-shm") <= 0)
		return true;
	AUTO_FREE char *index = xasprintf("%s-shm", path);
	AUTO_CLOSE int fd = file_open_plain(index, 0, err);

	return fd >= 0 && remove_side(path, "-shm", err);
}

bool side_files_prepare(const char *path, const struct session_options *options, struct error *err)
{
	if (!drop_orphaned_index(path, err))
		return false;
	for (size_t i = 0; i < COUNT_OF(log_suffixes); i++) {
		AUTO_FREE char *side = xasprintf("%s%s", path, log_suffixes[i]);
		AUTO_CLOSE int fd = file_open_plain(side, O_CREAT, err);

		if (fd < 0 || !plain_file_claim(fd, side, options, err))
			return false;
	}
	return true;
}

bool side_files_remove(const char *path, struct error *err)
{
	return remove_side(path, "-wal", err) && remove_side(path, "-shm", err) &&
	       remove_side(path, "-journal", err);
}

/*
 * The session itself is removed first. If it outlived its log, a reader would take it for complete.
 */
bool side_files_remove_all(const char *path, struct error *err)
{
	return remove_side(path, "", err) && side_files_remove(path, err);
}

bool side_files_have_log(const char *path)
{
	return side_size(path, "-wal") >= 0;
}
