#include "lib/store/directory.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "lib/base/file.h"
#include "lib/store/session_file.h"

const char *session_home(void)
{
	const char *home = getenv("PCPROF_DIR");

	return home && *home ? home : "/var/lib/pcprof";
}

char *session_path(const char *directory, const char *name)
{
	return xasprintf("%s/samples/%s.db", directory, name);
}

/* Each file guards itself, so a directory that we make lets anyone through, whatever the umask. */
static bool make_directory(const char *path, bool shared, struct error *err)
{
	if (mkdir(path, 0755))
		return errno == EEXIST || fail_errno(err, "cannot create the directory %s", path);
	AUTO_CLOSE int fd = open(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);

	return !shared || (fd >= 0 && (!fchmod(fd, 0755) || errno == EPERM)) ||
	       fail_errno(err, "cannot set the access of %s", path);
}

bool session_directory_create(const char *directory, const struct session_options *options,
			      struct error *err)
{
	const bool shared = !geteuid() || options->reader != SESSION_NO_USER ||
			    options->group != SESSION_NO_GROUP;
	AUTO_FREE char *samples = xasprintf("%s/samples", directory);
	AUTO_FREE char *current = session_path(directory, SESSION_CURRENT);

	for (const char *end = samples; *end;) {
		end = strchrnul(end + 1, '/');
		AUTO_FREE char *prefix = xstrndup(samples, (size_t)(end - samples));

		if (!make_directory(prefix, shared, err))
			return false;
	}
	return session_file_check_parent(current, err);
}

bool session_directory_create_personal(const char *directory, const struct session_options *options,
				       struct error *err)
{
	const bool existed = !access(directory, F_OK);
	const int flags = O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC;
	struct stat parent;

	if (!session_directory_create(directory, options, err))
		return false;
	AUTO_CLOSE int top = existed || geteuid() ? -1 : open(directory, flags);
	AUTO_CLOSE int samples = top < 0 ? -1 : openat(top, "samples", flags);

	if (samples < 0 || fstatat(top, "..", &parent, 0) || parent.st_uid != options->reader)
		return true;
	/* Some file systems have no owners to change. */
	return (!fchown(samples, parent.st_uid, parent.st_gid) &&
		!fchown(top, parent.st_uid, parent.st_gid)) ||
	       errno == EPERM || errno == EOPNOTSUPP ||
	       fail_errno(err, "cannot give %s to the user who ran sudo", directory);
}

/* Anything but a file that a writer holds may go, even a planted link: it is not followed. */
static bool lock_if_present(const char *path, int *fd, struct error *err)
{
	struct error refusal;

	if (!session_file_check_parent(path, err))
		return false;
	*fd = session_file_lock(path, &refusal);
	if (*fd >= 0 || refusal.code != EBUSY)
		return true;
	if (err)
		*err = refusal;
	return false;
}

static bool remove_files(const char *path, struct error *err)
{
	return session_file_remove_sides(path, err) &&
	       (!unlink(path) || errno == ENOENT || fail_errno(err, "cannot remove %s", path));
}

bool session_remove(const char *path, struct error *err)
{
	AUTO_CLOSE int fd = -1;

	return lock_if_present(path, &fd, err) && remove_files(path, err);
}

static bool rename_file(const char *from, const char *to, struct error *err)
{
	return !rename(from, to) || fail_errno(err, "cannot move %s to %s", from, to);
}

static bool copy_access(int from, int to)
{
	static const char attribute[] = "system.posix_acl_access";
	char list[1024];
	const ssize_t size = fgetxattr(from, attribute, list, sizeof list);
	struct stat status;

	return !fstat(from, &status) && !fchown(to, status.st_uid, status.st_gid) &&
	       !(size > 0 ? fsetxattr(to, attribute, list, (size_t)size, 0)
			  : fchmod(to, status.st_mode & 0777));
}

/* While a reader keeps the log open, only SQLite can put all the data into one file. */
static bool move_by_copy(struct database *db, const char *to, struct error *err)
{
	AUTO_FREE char *draft = xasprintf("%s-XXXXXX", to);
	AUTO_CLOSE int fd = mkostemp(draft, O_CLOEXEC);

	if (fd < 0)
		return fail_errno(err, "cannot create %s", to);
	AUTO_FREE char *real = realpath(draft, NULL);

	SQL_RUN(db, "VACUUM INTO ?", SQL_TEXT(real));
	if (database_end(db, err) &&
	    ((copy_access(db->fd, fd) && !fsync(fd)) || fail_errno(err, "cannot write %s", to)) &&
	    rename_file(draft, to, err))
		return remove_files(db->path, err);
	unlink(draft);
	return false;
}

static bool has_log(const char *path)
{
	AUTO_FREE char *log = xasprintf("%s-wal", path);

	return !access(log, F_OK);
}

/* A damaged session can still be set aside, as it is. */
static bool move_with_log(const char *from, const char *to, struct error *err)
{
	AUTO_FREE char *old_log = xasprintf("%s-wal", from);
	AUTO_FREE char *new_log = xasprintf("%s-wal", to);

	return rename_file(from, to, err) && rename_file(old_log, new_log, err) &&
	       session_file_remove_sides(from, err);
}

bool session_move(const char *from, const char *to, bool replace, struct error *err)
{
	AUTO_CLOSE int target = -1;
	AUTO_CLOSE int source = -1;
	struct stat status;

	if (!replace && !lstat(to, &status)) {
		errno = EEXIST;
		return fail_errno(err, "cannot move %s to %s", from, to);
	}
	if (!lock_if_present(from, &source, err) || !lock_if_present(to, &target, err))
		return false;
	if (lstat(from, &status))
		return fail_errno(err, "cannot move %s", from);
	if (!S_ISREG(status.st_mode))
		return fail(err, "%s is not a regular file; remove it", from);
	if (!session_file_remove_sides(to, err))
		return false;
	if (!has_log(from))
		return rename_file(from, to, err);
	if (source < 0)
		return move_with_log(from, to, err);
	AUTO_PTR(database) struct database *db = session_file_connect(from, file_take(&source));

	if (db->failed)
		return move_with_log(from, to, err);
	return session_file_fold(db) ? rename_file(from, to, err) : move_by_copy(db, to, err);
}
