#include "lib/store/copy.h"

#include <fcntl.h>
#include <unistd.h>

#include "lib/base/file.h"
#include "lib/store/directory.h"
#include "lib/store/session_file.h"

/* A backup of a live session would still ask for a write-ahead log, so its mode is changed. */
static bool copy_pages(struct database *source, const char *draft, struct error *err)
{
	sqlite3 *target = NULL;
	int status = sqlite3_open(draft, &target);

	if (status == SQLITE_OK) {
		sqlite3_backup *backup =
			sqlite3_backup_init(target, "main", source->handle, "main");

		status = backup ? sqlite3_backup_step(backup, -1) : sqlite3_errcode(target);
		sqlite3_backup_finish(backup);
	}
	if (status == SQLITE_DONE)
		status = sqlite3_exec(target, "PRAGMA journal_mode = DELETE", NULL, NULL, NULL);
	sqlite3_close(target);
	return status == SQLITE_OK || fail(err, "%s", sqlite3_errstr(status));
}

bool session_copy(const char *from, const char *to, const struct session_options *options,
		  struct error *err)
{
	int64_t live_run;
	AUTO_PTR(database) struct database *source = session_file_read(from, &live_run, err);

	if (!source)
		return false;
	/* With a leading slash or dot, SQLite cannot take the name for a URI. */
	AUTO_FREE char *draft = xasprintf("%s%s-XXXXXX", *to == '/' ? "" : "./", to);
	AUTO_CLOSE int fd = mkostemp(draft, O_CLOEXEC);

	if (fd < 0)
		return fail_errno(err, "cannot create %s", to);
	if (copy_pages(source, draft, err) && session_grant_access(fd, options, err) &&
	    session_move(draft, to, true, err))
		return true;
	unlink(draft);
	return fail_context(err, "cannot copy %s to %s", from, to);
}
