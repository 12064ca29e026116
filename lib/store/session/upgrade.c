/*
 * Format 2 packs a slice's counts exactly as format 1 did, and keeps what is new beside them. So
 * the migration reads every slice once but rewrites none, and its transaction stays small.
 */
#include "lib/store/session/upgrade.h"

#include <errno.h>

#include "lib/store/file/schema.h"
#include "lib/store/reader.h"

/* False if the slice is malformed, which is no reason to refuse the rest of the session. */
static bool load(struct database *db, struct codec *codec, const struct slice_row *slice,
		 struct tally *tally)
{
	AUTO(slice_loader_free)
	struct slice_loader loader =
		slice_loader_start(db, codec, tally, READ_COUNTS | READ_FOLDED);

	slice_loader_add(&loader, slice, 0);
	if (!db->failed || db->error.code != EBADMSG || sqlite3_get_autocommit(db->handle))
		return true;
	db->failed = false;
	return false;
}

static void upgrade_slice(struct database *db, struct codec *codec, struct slice_row *slice)
{
	AUTO(tally_free) struct tally tally;

	slice_tally_init(&tally, db, slice->run);
	const bool sound = db->failed || load(db, codec, slice, &tally);

	SQL_EACH(row, db, "SELECT images, data FROM slice_data WHERE id = ?", SQL_INT(slice->id)) {
		const struct cursor images = row_blob(&row);

		slice->checksum = slice_checksum(images, row_blob(&row));
	}
	AUTO(table_free) struct table totals = TABLE_OF(struct task_total);

	task_totals_add(&totals, &tally);
	task_rows_put(db, slice->id, &tally, &totals);
	/* A wrong checksum has readers leave the slice out, and say so. */
	SQL_RUN(db,
		"UPDATE slice SET checksum = ?, samples = ?, lock_ns = ?, acquisition_ns = ?,"
		" locks_lost = ? WHERE id = ?",
		SQL_INT(sound ? slice->checksum : ~slice->checksum), SQL_INT(slice_samples(&tally)),
		SQL_INT(slice->sums[RUN_SUM_LOCK_NS]), SQL_INT(slice->sums[RUN_SUM_ACQUISITION_NS]),
		SQL_INT(slice->sums[RUN_SUM_LOCKS_LOST]), SQL_INT(slice->id));
}

static void seal_in_sql(sqlite3_context *context, int count, sqlite3_value **values)
{
	AUTO(buffer_free) struct buffer value = { 0 };
	const void *bytes = sqlite3_value_blob(values[0]);

	(void)count;
	buffer_add(&value, bytes, (size_t)sqlite3_value_bytes(values[0]));
	packed_seal(&value);
	sqlite3_result_blob64(context, value.bytes, value.size, SQLITE_TRANSIENT);
}

void upgrade_format(struct database *db, struct codec *codec)
{
	AUTO_VECTOR slice_row_list slices = { 0 };

	if (db->format != 1 || db->failed)
		return;
	slice_rows_list(db, &slices);
	schema_upgrade(db);
	VECTOR_EACH(slice, &slices)
		upgrade_slice(db, codec, slice);
	sqlite3_create_function(db->handle, "seal", 1, SQLITE_UTF8, NULL, seal_in_sql, NULL, NULL);
	database_script(
		db, "UPDATE image SET segments = seal(segments) WHERE length(segments);"
		    "UPDATE image_total SET unnamed_offsets = seal(unnamed_offsets) WHERE unnamed");
	db->format = SESSION_FORMAT;
}
