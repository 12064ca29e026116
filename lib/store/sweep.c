#include "lib/store/sweep.h"

#include "lib/store/reader.h"

enum {
	BYTES_BESIDE_A_NAME = 32,
	BATCH_ENTRIES = 1 << 16,
};

typedef VECTOR(int64_t) id_list;

void sweep_runs(struct database *db, int64_t kept)
{
	SQL_RUN(db, "DELETE FROM run WHERE id <> ? AND id NOT IN (SELECT run FROM slice)",
		SQL_INT(kept));
	if (!sqlite3_changes(db->handle))
		return;
	SQL_RUN(db, "DELETE FROM event WHERE run NOT IN (SELECT id FROM run)");
	SQL_RUN(db, "DELETE FROM warning WHERE run NOT IN (SELECT id FROM run)");
	SQL_RUN(db, "DELETE FROM property WHERE run NOT IN (SELECT id FROM run)");
}

static void list_unused(struct database *db, const char *sql, const struct table *used,
			id_list *unused)
{
	AUTO(row_finish) struct row row = database_query(db, sql, SQL_VALUES());

	while (row_next(&row)) {
		const int64_t id = row_integer(&row);

		if (!table_find(used, &id))
			VECTOR_PUSH(unused, id);
	}
}

bool sweep_images(struct database *db)
{
	AUTO(table_free) struct table used = TABLE_SET_OF(int64_t);
	AUTO_VECTOR id_list unused = { 0 };

	SQL_EACH(row, db, "SELECT images FROM slice_data") {
		for (struct cursor images = row_blob(&row); images.left;) {
			const int64_t id = (int64_t)cursor_varint(&images);

			table_intern(&used, &id, NULL);
		}
	}
	list_unused(db, "SELECT id FROM image", &used, &unused);
	VECTOR_EACH(id, &unused) {
		SQL_RUN(db, "DELETE FROM symbol WHERE image = ?", SQL_INT(*id));
		SQL_RUN(db, "DELETE FROM image WHERE id = ?", SQL_INT(*id));
	}
	return unused.count;
}

int64_t sweep_symbol_bytes(struct database *db)
{
	return SQL_INTEGER(db, "SELECT sum(length(name) + ?) FROM symbol",
			   SQL_INT(BYTES_BESIDE_A_NAME));
}

struct place {
	uint64_t image, offset; /* the image's number in the tally */
};

static void note_place(struct table *places, const struct tally_frame *frame)
{
	table_intern(places, &(struct place){ frame->image, frame->offset }, NULL);
}

/* Adds the ids of the symbols that hold a place in the loader's tally. */
static void mark_symbols(const struct slice_loader *loader, struct table *used)
{
	AUTO(table_free) struct table places = TABLE_SET_OF(struct place);
	AUTO_FREE int64_t *image_ids = slice_loader_image_ids(loader);

	TABLE_EACH(const struct tally_count, count, &loader->tally->counts)
		note_place(&places, &count->key.leaf);
	TABLE_EACH(const struct tally_lock, lock, &loader->tally->locks)
		note_place(&places, &lock->key.site);
	TABLE_EACH(const struct tally_frame, frame, &loader->tally->frames)
		note_place(&places, frame);
	TABLE_EACH(const struct place, place, &places) {
		const int64_t id = image_rows_find_symbol(loader->db, image_ids[place->image],
							  place->offset, place->offset);

		table_intern(used, &id, NULL);
	}
}

bool sweep_symbols(struct database *db, struct codec *codec)
{
	AUTO(table_free) struct table used = TABLE_SET_OF(int64_t);
	AUTO_VECTOR slice_row_list slices = { 0 };
	AUTO_VECTOR id_list unused = { 0 };

	slice_rows_list(db, &slices);
	for (size_t next = 0; next < slices.count && !db->failed;) {
		const int64_t run = slices.items[next].run;
		AUTO(tally_free) struct tally tally;

		slice_tally_init(&tally, db, run);
		AUTO(slice_loader_free)
		struct slice_loader loader = slice_loader_start(
			db, codec, &tally, READ_COUNTS | READ_STACKS | READ_LOCKS);

		while (next < slices.count && slices.items[next].run == run &&
		       slice_entries(&tally) < BATCH_ENTRIES)
			slice_loader_add(&loader, slices.items[next++].id, 0);
		mark_symbols(&loader, &used);
	}
	list_unused(db, "SELECT id FROM symbol", &used, &unused);
	VECTOR_EACH(id, &unused)
		SQL_RUN(db, "DELETE FROM symbol WHERE id = ?", SQL_INT(*id));
	return unused.count;
}
