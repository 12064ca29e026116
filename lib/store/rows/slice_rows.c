/*
 * Stores slices as rows of a session, and loads them into a tally. The packing itself is in
 * lib/store/packing; this file adds the checksums, and maps between a tally's images and their ids.
 */
#include <inttypes.h>
#include <sys/param.h>

#include "lib/base/clock.h"
#include "lib/store/reader.h"
#include "lib/store/rows/rows.h"

enum {
	ENTRIES_PER_SHARE = 3 << 14,
	FEW_SYMBOLS = 4096,
	SCANNED_PER_SOUGHT = 32, /* an image's symbols lie all over the table */
	MOST_SHARES = 8,         /* each is a pass over the data */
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

uint64_t slice_samples(const struct tally *tally)
{
	uint64_t samples = 0;

	TABLE_EACH(const struct tally_count, count, &tally->counts)
		samples += count->samples;
	return samples;
}

uint32_t slice_checksum(struct cursor images, struct cursor data)
{
	return packed_checksum(packed_checksum(0, images), data);
}

#define COLUMNS_OF_FORMAT_1 "id, run, first, last, started, ended, recorded, entries, settled"

/*
 * Format 1 does not say how a run's sums divide among its slices. Each slice then claims the most
 * that it could have, and readers cap what they add up at the figure for the whole run.
 */
static struct row query_slices(struct database *db)
{
	if (db->format == 1)
		return database_query(db,
				      "SELECT " COLUMNS_OF_FORMAT_1
				      ", 0, 0, recorded, recorded, ?, 0, 0, 0, 0 FROM slice",
				      SQL_VALUES(SQL_INT(SESSION_LATEST_TIME)));
	return database_query(db,
			      "SELECT " COLUMNS_OF_FORMAT_1
			      ", checksum, samples, lock_ns, acquisition_ns, locks_lost, details, "
			      "timed, reach_back, reach_on FROM slice",
			      SQL_VALUES());
}

void slice_rows_list(struct database *db, slice_row_list *slices)
{
	for (AUTO(row_finish) struct row row = query_slices(db); row_next(&row);) {
		struct slice_row slice;

		slice.id = row_integer(&row);
		slice.run = row_integer(&row);
		slice.first = row_bounded(&row, INT64_MAX - 1);
		slice.last = row_bounded(&row, INT64_MAX - 1);
		slice.start = row_bounded(&row, SESSION_LATEST_TIME);
		slice.end = row_bounded(&row, SESSION_LATEST_TIME);
		slice.recorded = row_bounded(&row, SESSION_LATEST_TIME);
		slice.entries = row_bounded(&row, UINT32_MAX);
		slice.in_totals = row_integer(&row);
		slice.checksum = (uint32_t)row_integer(&row);
		slice.samples = (uint64_t)row_integer(&row);
		for (size_t i = 0; i < RUN_SUMS; i++)
			slice.sums[i] = session_clamp_time(row_integer(&row));
		slice.details = row_bounded(&row, UINT32_MAX);
		slice.timed = row_integer(&row);
		slice.earliest = slice.start - row_bounded(&row, SESSION_LATEST_TIME);
		slice.latest = slice.end + row_bounded(&row, SESSION_LATEST_TIME);
		if (!slice.first || slice.last < slice.first || slice.end < slice.start)
			database_damaged(db, "a slice ends before it begins");
		VECTOR_PUSH(slices, slice);
	}
}

/* Returns the slice's id. */
static int64_t put_row(struct database *db, const struct slice_row *row)
{
	SQL_RUN(db,
		"REPLACE INTO slice VALUES (nullif(?, 0), ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, "
		"?, ?, ?, ?)",
		SQL_INT(row->id), SQL_INT(row->run), SQL_INT(row->first), SQL_INT(row->last),
		SQL_INT(row->start), SQL_INT(row->end), SQL_INT(row->recorded),
		SQL_INT(row->entries), SQL_INT(row->in_totals), SQL_INT(row->checksum),
		SQL_INT(row->sums[RUN_SUM_LOCK_NS]), SQL_INT(row->sums[RUN_SUM_ACQUISITION_NS]),
		SQL_INT(row->sums[RUN_SUM_LOCKS_LOST]), SQL_INT(row->samples),
		SQL_INT(row->details), SQL_INT(row->timed),
		SQL_INT(row->timed ? session_clamp_time(row->start - row->earliest) : 0),
		SQL_INT(row->timed ? session_clamp_time(row->latest - row->end) : 0));
	return sqlite3_last_insert_rowid(db->handle);
}

/* A runtime may list a function long after it ran, in a slice that has no sample in its image. */
static void put_late_names(struct database *db, const struct tally *tally,
			   const struct packed_slice *packed)
{
	AUTO_FREE bool *stored = xcalloc(tally->images.count + 1, sizeof *stored);

	VECTOR_EACH(image, &packed->images)
		stored[*image] = true;
	for (uint32_t i = 0; i < tally->images.count; i++) {
		const struct tally_image *image = tally_image(tally, i);

		if (!stored[i] && image->kind == IMAGE_JIT && image->symbols.count)
			image_rows_put(db, image);
	}
}

bool slice_rows_put(struct database *db, struct codec *codec, const struct slice_row *row,
		    const struct run *run, const struct tally *tally, struct count_supply *more)
{
	AUTO(packed_slice_free) struct packed_slice packed = { 0 };
	AUTO(buffer_free) struct buffer ids = { 0 };
	struct slice_row measured = *row;
	struct error err;

	if (!db->failed && !slice_pack(codec, tally, more, run, &packed, &err))
		database_fail(db, "%s", err.message);
	VECTOR_EACH(image, &packed.images)
		buffer_add_varint(&ids, (uint64_t)image_rows_put(db, tally_image(tally, *image)));
	put_late_names(db, tally, &packed);
	measured.entries = slice_entries(tally) - tally->counts.count - tally->tasks.count +
			   packed.counts + packed.tasks;
	measured.checksum = slice_checksum(cursor_over(ids.bytes, ids.size),
					   cursor_over(packed.data.bytes, packed.data.size));
	measured.samples = 0;
	TABLE_EACH(const struct task_total, total, &packed.task_totals)
		measured.samples += total->samples;
	measured.details = packed.detail_entries;
	measured.timed = tally->timed;
	measured.earliest = packed.earliest;
	measured.latest = packed.latest;
	const int64_t id = put_row(db, &measured);

	SQL_RUN(db, "REPLACE INTO slice_data VALUES (?, ?, ?)", SQL_INT(id),
		SQL_BLOB(ids.bytes, ids.size), SQL_BLOB(packed.data.bytes, packed.data.size));
	if (packed.details.size)
		SQL_RUN(db, "REPLACE INTO slice_details VALUES (?, ?)", SQL_INT(id),
			SQL_BLOB(packed.details.bytes, packed.details.size));
	else
		SQL_RUN(db, "DELETE FROM slice_details WHERE id = ?", SQL_INT(id));
	task_rows_put(db, id, tally, &packed.task_totals);
	return packed.details.size;
}

void slice_rows_delete(struct database *db, int64_t id)
{
	SQL_RUN(db, "DELETE FROM slice WHERE id = ?", SQL_INT(id));
	SQL_RUN(db, "DELETE FROM slice_data WHERE id = ?", SQL_INT(id));
	SQL_RUN(db, "DELETE FROM slice_details WHERE id = ?", SQL_INT(id));
	SQL_RUN(db, "DELETE FROM task_total WHERE slice = ?", SQL_INT(id));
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
				      .images = TABLE_OF(struct loaded_image),
				      .symbols = TABLE_OF(struct stored_symbols) };
}

void slice_loader_read_ahead(struct slice_loader *loader)
{
	if (loader->symbols_after != EVERY_SYMBOL)
		return;
	image_rows_scan_symbols(loader->db, loader->tally, &loader->symbols);
	loader->symbols_after = NO_SYMBOL;
}

void slice_loader_free(struct slice_loader *loader)
{
	TABLE_EACH(struct stored_symbols, stored, &loader->symbols)
		VECTOR_FREE(&stored->symbols);
	table_free(&loader->symbols);
	table_free(&loader->images);
}

void slice_tally_init(struct tally *tally, struct database *db, int64_t run)
{
	tally_init(tally);
	VECTOR_PUSH(&tally->runs, (struct run){ 0 });
	run_rows_get(db, run, tally->runs.items);
}

/* Once seeking has cost about as much as reading every symbol would, the rest are read that way. */
static void note_sought(struct slice_loader *loader, size_t symbols)
{
	loader->symbols_sought += symbols;
	if (loader->symbols_sought > FEW_SYMBOLS &&
	    (int64_t)loader->symbols_sought * SCANNED_PER_SOUGHT >
		    SQL_INTEGER(loader->db, "SELECT max(id) FROM symbol"))
		slice_loader_read_ahead(loader);
}

uint32_t slice_loader_image(struct slice_loader *loader, int64_t id)
{
	bool added;
	struct loaded_image *image = table_upsert(&loader->images, &id, &added);

	if (!added)
		return image->number;
	struct stored_symbols *stored = table_find(&loader->symbols, &id);

	image->number = image_rows_get(loader->db, id, loader->symbols_after, loader->tally);
	if (stored && !loader->db->failed)
		image_rows_take_symbols(stored, tally_image(loader->tally, image->number));
	else if (loader->symbols_after == EVERY_SYMBOL && !loader->db->failed)
		note_sought(loader, tally_image(loader->tally, image->number)->symbols.count);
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

char *damage_describe(const struct damage *damage, const char *session)
{
	if (!damage->slices)
		return xasprintf(
			"part of %s is damaged and was left out: the threads and fine times of "
			"%" PRIu64
			" samples, which still count; use another copy of it, if there is one",
			session, damage->undivided);
	return xasprintf("part of %s is damaged and was left out: %" PRIu64
			 " samples, from %.1f s of "
			 "collection; use another copy of it, if there is one",
			 session, damage->samples, (double)damage->nanoseconds / SECOND);
}

static bool leave_out(struct slice_loader *loader, const struct slice_row *slice)
{
	struct damage *damage = &loader->damage;

	if (!loader->filter.share) {
		damage->slices++;
		damage->samples += slice->samples;
		damage->nanoseconds = session_clamp_time(damage->nanoseconds + slice->recorded);
	}
	return false;
}

/* Copies the slice's details if they are needed and sound. Without them, it cannot be cut. */
static void fetch_details(struct slice_loader *loader, const struct slice_row *slice,
			  struct slice_target *target, struct buffer *copy)
{
	if (loader->db->format == 1 || !(target->filter.cut || target->filter.parts & READ_DETAILS))
		return;
	SQL_EACH(row, loader->db, "SELECT data FROM slice_details WHERE id = ?",
		 SQL_INT(slice->id)) {
		struct cursor details = row_blob(&row);

		if (packed_unseal(&details))
			buffer_add(copy, details.at, details.left);
	}
	target->details = cursor_over(copy->bytes, copy->size);
	if (!copy->size && slice->details && !target->filter.share)
		loader->damage.undivided += slice->samples;
}

static void unpack(struct slice_loader *loader, struct cursor ids, struct cursor data,
		   struct slice_target target)
{
	struct database *db = loader->db;
	AUTO_VECTOR number_list images = { 0 };

	while (ids.left && !db->failed)
		VECTOR_PUSH(&images, slice_loader_image(loader, (int64_t)cursor_varint(&ids)));
	if (db->failed)
		return;
	target.images = &images;
	const enum unpack_result result = slice_unpack(loader->codec, data, &target);

	if (result == UNPACK_DAMAGED)
		database_damaged(db, "a slice's data is missing or malformed");
	else if (result == UNPACK_TOO_LARGE)
		database_fail(
			db,
			"the session %s holds more than one report can take (%d distinct "
			"entries or %d path counters); select less time with since: and until:",
			db->path, SESSION_MOST_ENTRIES, SESSION_MOST_PATHS);
}

bool slice_loader_add(struct slice_loader *loader, const struct slice_row *slice, uint32_t run)
{
	struct database *db = loader->db;
	AUTO(buffer_free) struct buffer details = { 0 };
	struct slice_target target = { .tally = loader->tally,
				       .run = run,
				       .filter = loader->filter,
				       .start = slice->start,
				       .end = slice->end };

	SQL_EACH(row, db, "SELECT images, data FROM slice_data WHERE id = ?", SQL_INT(slice->id)) {
		const struct cursor ids = row_blob(&row);
		const struct cursor data = row_blob(&row);

		if (db->format > 1 && slice_checksum(ids, data) != slice->checksum)
			return leave_out(loader, slice);
		fetch_details(loader, slice, &target, &details);
		if (!target.filter.only_counts || details.size)
			unpack(loader, ids, data, target);
		return true;
	}
	database_damaged(db, "a slice's data is missing or malformed");
	return true;
}

void slice_loader_add_packed(struct slice_loader *loader, struct cursor images, struct cursor data,
			     uint32_t run)
{
	unpack(loader, images, data,
	       (struct slice_target){
		       .tally = loader->tally, .run = run, .filter.parts = loader->filter.parts });
}
