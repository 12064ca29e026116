#include "lib/store/session/draft.h"

#include <fcntl.h>
#include <unistd.h>

#include "lib/base/file.h"
#include "lib/store/file/schema.h"
#include "lib/store/file/side_files.h"
#include "lib/store/session/annex.h"
#include "lib/store/session/upgrade.h"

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

static void mark_live_runs(struct database *target, const struct snapshot *session)
{
	SQL_RUN(target,
		"REPLACE INTO property SELECT id, '" RUN_PROPERTY_COPIED "', '1' FROM run"
		" WHERE id IN (?, ?) AND NOT clean",
		SQL_INT(session->live_runs[0]), SQL_INT(session->live_runs[1]));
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
	if (rest || session.live_runs[0] || session.live_runs[1]) {
		SQL_RUN(target, "BEGIN IMMEDIATE");
		schema_check(target);
		upgrade_format(target, &codec);
		mark_live_runs(target, &session);
	}
	if (rest)
		annex_absorb(target, rest, &codec);
	return database_end(target, err);
}

bool draft_copy(struct draft *draft, const char *from, const char *to, struct error *err)
{
	draft->path = xasprintf("%s-XXXXXX", to);
	draft->fd = mkostemp(draft->path, O_CLOEXEC);
	if (draft->fd >= 0)
		return fill_draft(from, draft->path, err);
	fail_errno(err, "cannot create %s", to);
	free(TAKE(draft->path));
	return false;
}

bool draft_publish(struct draft *draft, const char *to, bool replace, struct error *err)
{
	if (fsync(draft->fd))
		return fail_errno(err, "cannot write %s", to);
	if (!session_file_publish(draft->fd, draft->path, to, replace, err))
		return false;
	free(TAKE(draft->path));
	return true;
}

void draft_discard(struct draft *draft)
{
	if (draft->path)
		side_files_remove_all(draft->path, NULL);
	free(TAKE(draft->path));
	file_close(&draft->fd);
}
