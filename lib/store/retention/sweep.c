/*
 * When old slices are dropped, the runs, images and symbols that only they used must go too. Runs
 * and images are quick to find, but symbols are not.
 *
 * A symbol is in use if a sample hit it, which the totals show, or if it holds a caller or a lock's
 * site, which only the slices show. So the slices are read a few at a time, while the session goes
 * on being written. Progress is kept as a sequence number for each run. A slice that is new, or
 * that has merged with a new one, therefore counts as unread. Symbols are deleted only when none is
 * unread.
 */
#include "lib/store/retention/sweep.h"

#include <limits.h>
#include <sys/param.h>

#include "lib/store/reader.h"
#include "lib/store/rows/totals.h"

enum {
	BYTES_BESIDE_A_NAME = 32,
	NAMES_MEASURED = 1024,
	/*
	 * Bounds the bitmap. The ids that we write are dense, but those of a foreign file may not
	 * be.
	 */
	MOST_JUDGED = 1 << 25,
	FRAMES_PER_STEP = 1 << 16,
	ENTRIES_PER_STEP = 1 << 23,
	DELETIONS_PER_STEP = 1 << 16,
};

struct swept_run {
	int64_t key;  /* its id */
	int64_t last; /* the sequence number that it has been read up to */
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

void sweep_tasks(struct database *db)
{
	SQL_RUN(db, "DELETE FROM process WHERE id NOT IN (SELECT process FROM task_total)");
	SQL_RUN(db, "DELETE FROM program WHERE id NOT IN (SELECT program FROM process)");
}

bool sweep_images(struct database *db)
{
	AUTO(table_free) struct table used = TABLE_SET_OF(int64_t);
	AUTO_VECTOR id_list unused = { 0 };

	/* A summary may still hold an image that a damaged slice no longer names. */
	SQL_EACH(row, db, "SELECT images FROM slice_data UNION ALL SELECT images FROM summary") {
		for (struct cursor images = row_blob(&row); images.left;) {
			const int64_t id = (int64_t)cursor_varint(&images);

			table_intern(&used, &id, NULL);
		}
	}
	SQL_EACH(row, db, "SELECT id FROM image") {
		const int64_t id = row_integer(&row);

		if (!table_find(&used, &id))
			VECTOR_PUSH(&unused, id);
	}
	VECTOR_EACH(id, &unused) {
		SQL_RUN(db, "DELETE FROM symbol WHERE image = ?", SQL_INT(*id));
		SQL_RUN(db, "DELETE FROM image WHERE id = ?", SQL_INT(*id));
	}
	return unused.count;
}

int64_t sweep_symbol_bytes(struct database *db)
{
	return SQL_INTEGER(db,
			   "SELECT (SELECT count(*) FROM symbol) * avg(length(name) + ?)"
			   " FROM (SELECT name FROM symbol ORDER BY id DESC LIMIT ?)",
			   SQL_INT(BYTES_BESIDE_A_NAME), SQL_INT(NAMES_MEASURED));
}

static int64_t newest_symbol(struct database *db)
{
	return SQL_INTEGER(db, "SELECT max(id) FROM symbol");
}

void symbol_sweep_begin(struct symbol_sweep *sweep, struct database *db)
{
	const int64_t highest = newest_symbol(db);
	const int64_t lowest = SQL_INTEGER(db, "SELECT min(id) FROM symbol");

	symbol_sweep_free(sweep);
	if (lowest < 1)
		return;
	sweep->lowest = lowest;
	sweep->highest = lowest + MIN(highest - lowest, MOST_JUDGED);
	sweep->used = xcalloc((size_t)(sweep->highest - lowest) / CHAR_BIT + 1, 1);
	sweep->runs = TABLE_OF(struct swept_run);
}

void symbol_sweep_free(struct symbol_sweep *sweep)
{
	free(sweep->used);
	table_free(&sweep->runs);
	*sweep = (struct symbol_sweep){ 0 };
}

static void mark(struct symbol_sweep *sweep, int64_t id)
{
	if (id >= sweep->lowest && id <= sweep->highest)
		sweep->used[(id - sweep->lowest) / CHAR_BIT] |= 1
								<< (id - sweep->lowest) % CHAR_BIT;
}

static bool is_marked(const struct symbol_sweep *sweep, int64_t id)
{
	return id < sweep->lowest || id > sweep->highest ||
	       sweep->used[(id - sweep->lowest) / CHAR_BIT] >> (id - sweep->lowest) % CHAR_BIT & 1;
}

static int compare_places(const void *left, const void *right)
{
	const struct tally_frame *a = left, *b = right;

	return COMPARE(a->image, b->image) ?: COMPARE(a->offset, b->offset);
}

static void mark_places(struct symbol_sweep *sweep, const struct slice_loader *loader)
{
	AUTO_VECTOR VECTOR(struct tally_frame) places = { 0 };
	AUTO_FREE int64_t *image_ids = slice_loader_image_ids(loader);
	struct stretch stretch = STRETCH_NONE;

	TABLE_EACH(const struct tally_lock, lock, &loader->tally->locks)
		VECTOR_PUSH(&places, lock->key.site);
	VECTOR_EACH(node, &loader->tally->frames)
		VECTOR_PUSH(&places, node->frame);
	VECTOR_SORT(&places, compare_places);
	VECTOR_EACH(place, &places) {
		if (place > places.items && place->image != place[-1].image)
			stretch = STRETCH_NONE;
		image_rows_seek(loader->db, image_ids[place->image], place->offset, &stretch);
		mark(sweep, stretch.symbol);
	}
}

static struct swept_run *swept_run(struct symbol_sweep *sweep, const struct slice_row *slice)
{
	return table_upsert(&sweep->runs, &slice->run, NULL);
}

/* Reads slices that have not been read, and returns whether that was all of them. */
static bool mark_callers(struct symbol_sweep *sweep, struct database *db, struct codec *codec)
{
	AUTO_VECTOR slice_row_list slices = { 0 };
	int64_t entries = 0, places = 0;
	size_t next = 0;

	slice_rows_list(db, &slices);
	while (next < slices.count && !db->failed) {
		const struct slice_row *first = &slices.items[next];

		if (first->last <= swept_run(sweep, first)->last) {
			next++;
			continue;
		}
		if (entries >= ENTRIES_PER_STEP || places >= FRAMES_PER_STEP)
			return false;
		AUTO(tally_free) struct tally tally;

		slice_tally_init(&tally, db, first->run);
		AUTO(slice_loader_free)
		struct slice_loader loader =
			slice_loader_start(db, codec, &tally, READ_STACKS | READ_LOCKS);

		for (; next < slices.count && slices.items[next].run == first->run &&
		       entries < ENTRIES_PER_STEP && slice_entries(&tally) < FRAMES_PER_STEP;
		     next++) {
			slice_loader_add(&loader, &slices.items[next], 0);
			entries += slices.items[next].entries;
			swept_run(sweep, first)->last = slices.items[next].last;
		}
		places += slice_entries(&tally);
		mark_places(sweep, &loader);
	}
	return true;
}

/* Deletes a bounded number of unused symbols, and ends the sweep once none is left. */
static bool delete_unmarked(struct symbol_sweep *sweep, struct database *db)
{
	AUTO_VECTOR id_list unused = { 0 };

	SQL_EACH(row, db, "SELECT id FROM symbol WHERE id > ? AND id <= ?", SQL_INT(sweep->judged),
		 SQL_INT(sweep->highest)) {
		sweep->judged = row_integer(&row);
		if (!is_marked(sweep, sweep->judged))
			VECTOR_PUSH(&unused, sweep->judged);
		if (unused.count == DELETIONS_PER_STEP)
			break;
	}
	VECTOR_EACH(id, &unused)
		SQL_RUN(db, "DELETE FROM symbol WHERE id = ?", SQL_INT(*id));
	if (unused.count < DELETIONS_PER_STEP)
		symbol_sweep_free(sweep);
	return unused.count;
}

bool symbol_sweep_step(struct symbol_sweep *sweep, struct database *db, struct codec *codec)
{
	/*
	 * If the newest symbols were deleted with their image, SQLite reuses their ids. The symbols
	 * that get those ids are new, and this sweep must not judge them.
	 */
	sweep->highest = MIN(sweep->highest, newest_symbol(db));
	if (!mark_callers(sweep, db, codec))
		return false;
	totals_update(db, codec);
	SQL_EACH(row, db, "SELECT symbol FROM symbol_total WHERE symbol > ?",
		 SQL_INT(sweep->judged))
		mark(sweep, row_integer(&row));
	return delete_unmarked(sweep, db);
}
