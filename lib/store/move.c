#include "lib/store/move.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "lib/base/file.h"
#include "lib/store/annex.h"
#include "lib/store/directory.h"
#include "lib/store/session_file.h"
#include "lib/store/side_files.h"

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

bool session_remove(const char *path, struct error *err)
{
	AUTO_CLOSE int fd = -1;

	return lock_if_present(path, &fd, err) && annex_remove(path, err) &&
	       side_files_remove_all(path, err);
}

static bool copy_pages(const struct database *source, struct database *target, struct error *err)
{
	if (!database_end(target, err))
		return false;
	sqlite3_backup *backup =
		sqlite3_backup_init(target->handle, "main", source->handle, "main");
	const int status =
		backup ? sqlite3_backup_step(backup, -1) : sqlite3_errcode(target->handle);

	sqlite3_backup_finish(backup);
	return status == SQLITE_DONE || fail(err, "%s", sqlite3_errstr(status));
}

/* Fills an empty file with the session and its annex. */
static bool fill_draft(const char *from, const char *draft, struct error *err)
{
	struct snapshot session, annex;
	const bool opened = annex_read_both(from, &session, &annex, err);
	AUTO_PTR(database) struct database *source = session.db;
	AUTO_PTR(database) struct database *rest = annex.db;
	AUTO(codec_free) struct codec codec = { 0 };

	if (!opened)
		return false;
	AUTO_PTR(database) struct database *target = session_file_connect(draft, -1);

	if (!copy_pages(source, target, err))
		return false;
	/* The copy of a live session would still ask for a write-ahead log. */
	database_script(target, "PRAGMA journal_mode = DELETE");
	if (rest) {
		SQL_RUN(target, "BEGIN IMMEDIATE");
		annex_absorb(target, rest, &codec);
	}
	return database_end(target, err);
}

static bool rename_file(const char *from, const char *to, struct error *err)
{
	return !rename(from, to) || fail_errno(err, "cannot move %s to %s", from, to);
}

/* While a reader has the session open, only a copy can have all the data in one file. */
static bool move_by_copy(int source, const char *from, const char *to, struct error *err)
{
	AUTO_FREE char *draft = xasprintf("%s-XXXXXX", to);
	AUTO_CLOSE int fd = mkostemp(draft, O_CLOEXEC);

	if (fd < 0)
		return fail_errno(err, "cannot create %s", to);
	if (fill_draft(from, draft, err) && session_copy_access(source, fd, err) &&
	    rename_file(draft, to, err))
		return annex_remove(from, err) && side_files_remove_all(from, err);
	side_files_remove_all(draft, NULL);
	return fail_context(err, "cannot move %s to %s", from, to);
}

/* A damaged session can still be set aside, as it is. */
static bool move_as_it_is(const char *from, const char *to, struct error *err)
{
	static const char *const suffixes[] = { "", "-wal", ANNEX_SUFFIX, ANNEX_SUFFIX "-wal" };

	for (size_t i = 0; i < COUNT_OF(suffixes); i++) {
		AUTO_FREE char *old_name = xasprintf("%s%s", from, suffixes[i]);
		AUTO_FREE char *new_name = xasprintf("%s%s", to, suffixes[i]);

		if ((!i || !access(old_name, F_OK)) && !rename_file(old_name, new_name, err))
			return false;
	}
	return annex_remove(from, err) && side_files_remove(from, err);
}

static bool is_readable(const char *path)
{
	struct snapshot session, annex;
	const bool opened = annex_read_both(path, &session, &annex, NULL);

	database_close(session.db);
	database_close(annex.db);
	return opened;
}

static bool fold(const char *path, int locked)
{
	AUTO_PTR(database)
	struct database *db = session_file_connect(path, fcntl(locked, F_DUPFD_CLOEXEC, 0));

	return session_file_fold(db);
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
	if (!annex_remove(to, err) || !side_files_remove(to, err))
		return false;
	const bool annexed = annex_exists(from);

	if (source < 0 || (!annexed && !side_files_have_log(from)) || !is_readable(from))
		return move_as_it_is(from, to, err);
	return !annexed && fold(from, source) ? rename_file(from, to, err)
					      : move_by_copy(source, from, to, err);
}

bool session_copy(const char *from, const char *to, const struct session_options *options,
		  struct error *err)
{
	AUTO_FREE char *draft = xasprintf("%s-XXXXXX", to);
	AUTO_CLOSE int fd = mkostemp(draft, O_CLOEXEC);

	if (fd < 0)
		return fail_errno(err, "cannot create %s", to);
	if (fill_draft(from, draft, err) && session_grant_access(fd, options, err) &&
	    session_move(draft, to, true, err))
		return true;
	side_files_remove_all(draft, NULL);
	return fail_context(err, "cannot copy %s to %s", from, to);
}
