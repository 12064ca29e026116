#include <sys/param.h>

#include "lib/store/reader.h"
#include "lib/store/rows.h"

enum {
	ENTRIES_PER_SHARE = 3 << 14,
	MOST_SHARES = 8, /* each is a pass over the data */
	ENTRIES_PER_PATH = sizeof(struct tally_path) / sizeof(struct tally_count),
	ENTRIES_PER_LOCK = sizeof(struct tally_lock) / sizeof(struct tally_count),
};

int64_t slice_entries(const struct tally *tally)
{
	return (int64_t)tally->counts.count + tally->frames.count + tally->tasks.count +
	       (int64_t)tally->locks.count * ENTRIES_PER_LOCK +
	       (int64_t)tally->paths.count * ENTRIES_PER_PATH;
}

uint32_t slice_shares(int64_t entries)
{
	return (uint32_t)MIN(entries / ENTRIES_PER_SHARE + 1, MOST_SHARES);
}

void slice_rows_list(struct database *db, slice_row_list *slices)
{
	SQL_EACH(row, db,
		 "SELECT id, run, first, last, started, ended, recorded, entries, settled"
		 " FROM slice") {
		struct slice_row slice;

		slice.id = row_integer(&row);
		slice.run = row_integer(&row);
		slice.first = row_bounded(&row, INT64_MAX - 1);
		slice.last = row_bounded(&row, INT64_MAX - 1);
		slice.start = row_bounded(&row, SESSION_LATEST_TIME);
		slice.end = row_bounded(&row, SESSION_LATEST_TIME);
		slice.recorded = row_bounded(&row, SESSION_LATEST_TIME);
		slice.entries = row_bounded(&row, UINT32_MAX);
		slice.settled = row_integer(&row);
		if (!slice.first || slice.last < slice.first || slice.end < slice.start)
			database_damaged(db, "a slice ends before it begins");
		VECTOR_PUSH(slices, slice);
	}
}

void slice_rows_put(struct database *db, struct codec *codec, const struct slice_row *row,
		    const struct tally *tally, struct count_supply *more)
{
	const int64_t events =
		SQL_INTEGER(db, "SELECT count(*) FROM event WHERE run = ?", SQL_INT(row->run));
	AUTO_VECTOR number_list images = { 0 };
	AUTO(buffer_free) struct buffer ids = { 0 };
	AUTO(buffer_free) struct buffer data = { 0 };
	struct slice_row counted = *row;
	struct error err;

	if (!db->failed && !slice_pack(codec, tally, more, (size_t)events, &images, &data, &err))
		database_fail(db, "%s", err.message);
	VECTOR_EACH(image, &images)
		buffer_add_varint(&ids, (uint64_t)image_rows_put(db, tally_image(tally, *image)));
	counted.entries = slice_entries(tally) + (more ? more->replaced : 0);
	slice_rows_put_packed(db, &counted, &ids, cursor_over(data.bytes, data.size));
}

void slice_rows_put_packed(struct database *db, const struct slice_row *row,
			   const struct buffer *images, struct cursor data)
{
	SQL_RUN(db, "REPLACE INTO slice VALUES (nullif(?, 0), ?, ?, ?, ?, ?, ?, ?, ?)",
		SQL_INT(row->id), SQL_INT(row->run), SQL_INT(row->first), SQL_INT(row->last),
		SQL_INT(row->start), SQL_INT(row->end), SQL_INT(row->recorded),
		SQL_INT(row->entries), SQL_INT(row->settled));
	SQL_RUN(db, "REPLACE INTO slice_data VALUES (last_insert_rowid(), ?, ?)",
		SQL_BLOB(images->bytes, images->size), SQL_BLOB(data.at, data.left));
}

void slice_rows_delete(struct database *db, int64_t id)
{
	SQL_RUN(db, "DELETE FROM slice WHERE id = ?", SQL_INT(id));
	SQL_RUN(db, "DELETE FROM slice_data WHERE id = ?", SQL_INT(id));
}

struct slice_loader slice_loader_start(struct database *db, struct codec *codec,
				       struct tally *tally, uint32_t parts)
{
	return (struct slice_loader){ .db = db,
				      .codec = codec,
				      .tally = tally,
				      .filter.parts = parts,
				      .symbols_after =
					      parts & READ_SYMBOLS ? EVERY_SYMBOL : NO_SYMBOL,
				      .images = TABLE_OF(struct loaded_image) };
}

void slice_loader_free(struct slice_loader *loader)
{
	table_free(&loader->images);
}

void slice_tally_init(struct tally *tally, struct database *db, int64_t run)
{
	tally_init(tally);
	VECTOR_PUSH(&tally->runs, (struct run){ 0 });
	run_rows_get(db, run, tally->runs.items);
}

uint32_t slice_loader_image(struct slice_loader *loader, int64_t id)
{
	bool added;
	struct loaded_image *image = table_upsert(&loader->images, &id, &added);

	if (added)
		image->number =
			image_rows_get(loader->db, id, loader->symbols_after, loader->tally);
	return image->number;
}

int64_t *slice_loader_image_ids(const struct slice_loader *loader)
{
	int64_t *ids = xcalloc(loader->tally->images.count, sizeof *ids);

	TABLE_EACH(const struct loaded_image, image, &loader->images)
		if (image->number < loader->tally->images.count)
			ids[image->number] = image->key;
	return ids;
}

void slice_loader_add(struct slice_loader *loader, int64_t slice, uint32_t run)
{
	struct database *db = loader->db;
	AUTO_VECTOR number_list images = { 0 };
	const struct slice_target target = { loader->tally, run, loader->filter, &images };
	enum unpack_result result = UNPACK_DAMAGED;

	SQL_EACH(row, db, "SELECT images, data FROM slice_data WHERE id = ?", SQL_INT(slice)) {
		for (struct cursor ids = row_blob(&row); ids.left && !db->failed;)
			VECTOR_PUSH(&images,
				    slice_loader_image(loader, (int64_t)cursor_varint(&ids)));
		if (!db->failed)
			result = slice_unpack(loader->codec, row_blob(&row), &target);
	}
	if (result == UNPACK_DAMAGED)
		database_damaged(db, "a slice's data is missing or malformed");
	else if (result == UNPACK_TOO_LARGE)
		database_fail(
			db,
			"the session %s holds more than one report can take (%d distinct "
			"entries or %d path counters); select less time with since: and until:",
			db->path, SESSION_MOST_ENTRIES, SESSION_MOST_PATHS);
}
