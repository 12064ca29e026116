/*
 * Moves, copies and removes sessions, as lib/store/move.h describes. A session is renamed where it
 * is a single file, and is copied where a reader or an annex keeps its data in several.
 */
#include "lib/store/move.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "lib/base/file.h"
#include "lib/store/directory.h"
#include "lib/store/file/session_file.h"
#include "lib/store/file/side_files.h"
#include "lib/store/session/annex.h"
#include "lib/store/session/draft.h"
#include "lib/store/unpushed.h"

/*
 * Fails only if a writer has the session open, or its directory is unsafe. Anything else at the
 * path may be moved or removed, even a planted link, since links are not followed.
 */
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

static bool rename_file(const char *from, const char *to, struct error *err)
{
	return !rename(from, to) || fail_errno(err, "cannot move %s to %s", from, to);
}

static bool copy_with_access(int source, const char *from, const char *to, bool replace,
			     struct error *err)
{
	AUTO(draft_discard) struct draft draft;

	return (draft_copy(&draft, from, to, err) && session_copy_access(source, draft.fd, err) &&
		draft_publish(&draft, to, replace, err)) ||
	       fail_context(err, "cannot copy %s to %s", from, to);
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
	if (!annexed && fold(from, source))
		return rename_file(from, to, err);
	/* While a reader has the session open, only a copy can have all the data in one file. */
	return copy_with_access(source, from, to, true, err) && annex_remove(from, err) &&
	       side_files_remove_all(from, err);
}

bool session_copy(const char *from, const char *to, const struct session_options *options,
		  struct error *err)
{
	AUTO(draft_discard) struct draft draft;

	return (draft_copy(&draft, from, to, err) && session_grant_access(draft.fd, options, err) &&
		session_move(draft.path, to, true, err)) ||
	       fail_context(err, "cannot copy %s to %s", from, to);
}

bool session_reset(const char *path, struct error *err)
{
	struct stat status;

	if (lstat(path, &status) && errno == ENOENT && !annex_exists(path))
		return true;
	AUTO_FREE char *kept = is_readable(path) ? unpushed_reserve(path) : NULL;

	return kept ? session_move(path, kept, false, err) : session_remove(path, err);
}

bool session_keep_unpushed(const char *path, struct error *err)
{
	AUTO_FREE char *kept = unpushed_reserve(path);
	AUTO_CLOSE int source = kept && is_readable(path) ? file_open_plain(path, 0, NULL) : -1;

	return source < 0 || copy_with_access(source, path, kept, false, err);
}

/* Swaps the session with an empty one in a single step, where the file system can. */
static bool exchange_for_empty(const char *path, const char *saved,
			       const struct session_options *options)
{
	AUTO_CLOSE int empty = session_file_create(saved, false, options, NULL);

	if (empty < 0)
		return false;
	if (!renameat2(AT_FDCWD, path, AT_FDCWD, saved, RENAME_EXCHANGE))
		return true;
	unlink(saved);
	return false;
}

bool session_renew(const char *path, const char *saved, const struct session_options *options,
		   struct error *err)
{
	AUTO_CLOSE int source = -1;

	if (!lock_if_present(path, &source, err))
		return false;
	if (source < 0 || !is_readable(path)) {
		file_close(&source);
		return saved ? session_move(path, saved, false, err) : session_remove(path, err);
	}
	AUTO_FREE char *kept = saved ? xstrdup(saved) : unpushed_reserve(path);
	const bool is_single =
		!annex_exists(path) && (!side_files_have_log(path) || fold(path, source));

	if (kept && is_single && exchange_for_empty(path, kept, options))
		return true;
	if ((kept && !copy_with_access(source, path, kept, false, err)) || !annex_remove(path, err))
		return false;
	AUTO_CLOSE int empty = session_file_create(path, true, options, err);

	/* On a full disk, only removing the session makes room for its successor. */
	return empty >= 0 || side_files_remove_all(path, err);
}
