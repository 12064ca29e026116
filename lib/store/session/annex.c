#include "lib/store/session/annex.h"

#include <sys/stat.h>

#include "lib/base/file.h"
#include "lib/store/file/session_file.h"
#include "lib/store/file/side_files.h"
#include "lib/store/reader.h"
#include "lib/store/rows/totals.h"

static char *annex_path(const char *session)
{
	return xasprintf("%s" ANNEX_SUFFIX, session);
}

bool annex_exists(const char *session)
{
	AUTO_FREE char *path = annex_path(session);
	struct stat status;

	return !lstat(path, &status);
}

/*
 * Anyone who may create files in the directory could have planted an annex, so it must have the
 * same owner as its session.
 */
static bool check_origin(const char *session, const char *path, const struct stat *annex,
			 struct error *err)
{
	struct stat status;

	if (!S_ISREG(annex->st_mode))
		return fail(err, "%s is not a regular file; remove it", path);
	return stat(session, &status) || status.st_uid == annex->st_uid ||
	       fail(err, "%s has another owner than its session; remove it", path);
}

bool annex_read(const char *session, struct snapshot *annex, struct error *err)
{
	AUTO_FREE char *path = annex_path(session);
	struct stat named, opened;

	if (lstat(path, &named))
		return true;
	if (!check_origin(session, path, &named, err))
		return false;
	session_file_read(path, annex, err);
	AUTO_PTR(database) struct database *db = TAKE(annex->db);

	if (!annex_exists(session))
		return true;
	if (db && (fstat(db->fd, &opened) || !file_status_is_same(&opened, &named)))
		return fail(err, "%s was replaced while it was being opened; try again", path);
	annex->db = TAKE(db);
	return annex->db;
}

/*
 * The annex is opened first. If a writer removes it meanwhile, the session that is opened
 * afterwards already has all that it held.
 */
bool annex_read_both(const char *path, struct snapshot *session, struct snapshot *annex,
		     struct error *err)
{
	AUTO_FREE char *real = realpath(path, NULL);

	*session = *annex = (struct snapshot){ 0 };
	if (real && !annex_read(real, annex, err))
		return false;
	return session_file_read(path, session, err);
}

static void absorb_images(struct database *session, struct database *annex)
{
	SQL_EACH(row, annex, "SELECT id FROM image") {
		AUTO(tally_free) struct tally tally;

		tally_init(&tally);
		const uint32_t number =
			image_rows_get(annex, row_integer(&row), EVERY_SYMBOL, &tally);

		if (!annex->failed)
			image_rows_put(session, tally_image(&tally, number));
	}
}

static void absorb_slice(struct database *session, struct database *annex, struct codec *codec,
			 struct slice_row slice, int64_t run)
{
	AUTO(tally_free) struct tally tally;

	slice_tally_init(&tally, annex, slice.run);
	AUTO(slice_loader_free)
	struct slice_loader loader = slice_loader_start(annex, codec, &tally,
							READ_COUNTS | READ_STACKS | READ_LOCKS |
								READ_PATHS | READ_WHOLE_TASKS);

	if (!slice_loader_add(&loader, &slice, 0))
		database_damaged(annex, "a slice fails its checksum");
	slice.id = 0;
	slice.run = run;
	slice.in_totals = false;
	if (!annex->failed)
		slice_rows_put(session, codec, &slice, tally.runs.items, &tally, NULL);
}

/* A writer that was killed before it removed the annex has left the slices in both files. */
static void absorb_run(struct database *session, struct database *annex, int64_t annex_id,
		       const slice_row_list *slices, struct codec *codec)
{
	AUTO(run_free) struct run run = { 0 };

	run_rows_get(annex, annex_id, &run);
	const int64_t held = run_rows_sequence(session, run.uuid);
	const int64_t newest = run_rows_sequence(annex, run.uuid);

	if (annex->failed || held > newest)
		return;
	const int64_t id = run_rows_put(session, &run);

	SQL_RUN(session, "UPDATE run SET sequence = ?, ended = ? WHERE id = ?", SQL_INT(newest),
		SQL_INT(run.ended), SQL_INT(id));
	VECTOR_EACH(slice, slices)
		if (slice->run == annex_id && slice->first > held)
			absorb_slice(session, annex, codec, *slice, id);
}

void annex_absorb(struct database *session, struct database *annex, struct codec *codec)
{
	AUTO_VECTOR slice_row_list slices = { 0 };

	absorb_images(session, annex);
	slice_rows_list(annex, &slices);
	SQL_EACH(row, annex, "SELECT id FROM run ORDER BY id")
		absorb_run(session, annex, row_integer(&row), &slices, codec);
	SQL_EACH(row, annex, "SELECT topic, text FROM notice") {
		const char *topic = row_text(&row);

		SQL_RUN(session, "REPLACE INTO notice VALUES ('annex ' || ?, ?)", SQL_TEXT(topic),
			SQL_TEXT(row_text(&row)));
	}
	if (!session->failed)
		session->failed = !database_end(annex, &session->error);
	totals_update(session, codec);
}

bool annex_remove(const char *session, struct error *err)
{
	AUTO_FREE char *path = annex_path(session);

	return side_files_remove_all(path, err);
}
