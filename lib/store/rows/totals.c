/*
 * The SQL views read tables of sums, because a stock sqlite3 cannot unpack slices. This file keeps
 * those sums up to date. There is a total for each image, application and event, and under it one
 * for each symbol.
 *
 * A symbol may arrive long after the samples that hit it, so a total also keeps its unnamed samples
 * by offset, packed. New samples, dropped samples and new symbols are then all handled in one way:
 * join the changed offsets with the unnamed ones, give each symbol those that it holds, and pack
 * the rest again. Sums wrap round, so subtracting is adding a negative number.
 *
 * Slices and images that the totals do not include yet are flagged in the file, so a writer that is
 * killed leaves nothing to repair.
 */
#include "lib/store/rows/totals.h"

#include <sys/param.h>

#include "lib/store/packing/count_order.h"
#include "lib/store/rows/summary.h"

enum {
	BATCH_COUNTS = 1 << 16
};

enum {
	UNNAMED_OFFSETS,
	UNNAMED_SAMPLES,
	UNNAMED_COLUMNS
};

struct hit {
	uint64_t offset, samples;
};

typedef VECTOR(struct hit) hit_list;

struct updater {
	struct database *db;
	struct codec *codec;
	hit_list hits; /* ascending */
};

static void updater_free(struct updater *updater)
{
	VECTOR_FREE(&updater->hits);
}

/* Yields the new hits and a total's unnamed ones in one order, without unpacking them all. */
struct hit_stream {
	const hit_list *fresh;
	size_t taken;
	struct buffer columns[UNNAMED_COLUMNS];
	struct cursor offsets, samples;
	struct hit old;      /* the next from the columns; no samples after the last */
	uint64_t unreadable; /* unnamed samples whose offsets were damaged */
};

static void stream_free(struct hit_stream *stream)
{
	for (size_t i = 0; i < UNNAMED_COLUMNS; i++)
		buffer_free(&stream->columns[i]);
}

static void stream_advance(struct hit_stream *stream)
{
	stream->old.samples = stream->offsets.left ? cursor_varint(&stream->samples) : 0;
	stream->old.offset += cursor_varint(&stream->offsets);
}

static void stream_open(struct hit_stream *stream, struct updater *updater, int64_t total)
{
	struct buffer *copies = stream->columns;
	struct cursor columns[MOST_COLUMNS];

	*stream = (struct hit_stream){ .fresh = &updater->hits };
	SQL_EACH(row, updater->db,
		 "SELECT unnamed_offsets, unnamed FROM image_total WHERE id = ? AND unnamed",
		 SQL_INT(total)) {
		struct cursor packed = row_blob(&row);

		if (!packed_unseal(&packed) ||
		    !columns_unpack(updater->codec, packed, UINT32_MAX, columns)) {
			stream->unreadable = (uint64_t)row_integer(&row);
			break;
		}
		/*
		 * The columns are copied, because the codec that holds them is about to be used for
		 * packing.
		 */
		for (size_t i = 0; i < UNNAMED_COLUMNS; i++)
			buffer_add(&copies[i], columns[i].at, columns[i].left);
	}
	stream->offsets = cursor_over(copies[UNNAMED_OFFSETS].bytes, copies[UNNAMED_OFFSETS].size);
	stream->samples = cursor_over(copies[UNNAMED_SAMPLES].bytes, copies[UNNAMED_SAMPLES].size);
	stream_advance(stream);
}

/* False at the end. */
static bool stream_peek(const struct hit_stream *stream, uint64_t *offset)
{
	const bool has_fresh = stream->taken < stream->fresh->count;

	*offset = MIN(has_fresh ? stream->fresh->items[stream->taken].offset : UINT64_MAX,
		      stream->old.samples ? stream->old.offset : UINT64_MAX);
	return has_fresh || stream->old.samples;
}

/* Takes the hits up to and including an offset, and returns their samples. */
static uint64_t stream_take(struct hit_stream *stream, uint64_t last)
{
	const hit_list *fresh = stream->fresh;
	uint64_t samples = 0;

	while (stream->taken < fresh->count && fresh->items[stream->taken].offset <= last)
		samples += fresh->items[stream->taken++].samples;
	for (; stream->old.samples && stream->old.offset <= last; stream_advance(stream))
		samples += stream->old.samples;
	return samples;
}

static void add_to_symbol(struct database *db, int64_t total, int64_t symbol, uint64_t samples)
{
	SQL_RUN(db,
		"INSERT INTO symbol_total VALUES (?, ?, ?) ON CONFLICT (total, symbol)"
		" DO UPDATE SET samples = samples + excluded.samples",
		SQL_INT(total), SQL_INT(symbol), SQL_INT(samples));
	if ((int64_t)samples < 0)
		SQL_RUN(db,
			"DELETE FROM symbol_total WHERE total = ? AND symbol = ? AND samples = 0",
			SQL_INT(total), SQL_INT(symbol));
}

/* Uses up the updater's hits, whose samples add up to `added`. */
static void update_total(struct updater *updater, int64_t image, int64_t total, uint64_t added)
{
	AUTO(buffer_free) struct buffer packed = { 0 };
	AUTO(stream_free) struct hit_stream hits;
	struct stretch stretch = STRETCH_NONE;
	uint64_t unnamed = 0, previous = 0, offset;

	stream_open(&hits, updater, total);
	struct buffer *columns = columns_begin(updater->codec);

	while (stream_peek(&hits, &offset)) {
		image_rows_seek(updater->db, image, offset, &stretch);
		const uint64_t samples = stream_take(&hits, stretch.symbol ? stretch.last : offset);

		if (samples && stretch.symbol) {
			add_to_symbol(updater->db, total, stretch.symbol, samples);
		} else if (samples) {
			buffer_add_varint(&columns[UNNAMED_OFFSETS], offset - previous);
			buffer_add_varint(&columns[UNNAMED_SAMPLES], samples);
			previous = offset;
			unnamed += samples;
		}
	}
	/*
	 * Samples whose offsets were damaged stay unnamed for good, at an offset past all others.
	 */
	if (hits.unreadable) {
		buffer_add_varint(&columns[UNNAMED_OFFSETS], FOLDED_OFFSET - previous);
		buffer_add_varint(&columns[UNNAMED_SAMPLES], hits.unreadable);
		unnamed += hits.unreadable;
	}
	updater->hits.count = 0;
	columns_pack(updater->codec, UNNAMED_COLUMNS, &packed);
	packed_seal(&packed);
	SQL_RUN(updater->db,
		"UPDATE image_total SET samples = samples + ?, unnamed = ?, unnamed_offsets = ?"
		" WHERE id = ?",
		SQL_INT(added), SQL_INT(unnamed), SQL_BLOB(packed.bytes, packed.size),
		SQL_INT(total));
	if ((int64_t)added <= 0)
		SQL_RUN(updater->db, "DELETE FROM image_total WHERE id = ? AND samples = 0",
			SQL_INT(total));
}

static int64_t find_total(struct database *db, int64_t image, int64_t app, const char *event)
{
	const int64_t id = SQL_INTEGER(
		db, "SELECT id FROM image_total WHERE image = ? AND app = ? AND event = ?",
		SQL_INT(image), SQL_INT(app), SQL_TEXT(event));

	if (id)
		return id;
	SQL_RUN(db, "INSERT INTO image_total (image, app, event) VALUES (?, ?, ?)", SQL_INT(image),
		SQL_INT(app), SQL_TEXT(event));
	return sqlite3_last_insert_rowid(db->handle);
}

static uint32_t application_of(const struct tally *tally, const struct tally_count_key *key)
{
	return tally_application(tally, key, tally->runs.items->separate);
}

/* Tells apart the totals of one image. */
static uint64_t rank_by_total(const struct tally *tally, const struct tally_count_key *key)
{
	return (uint64_t)application_of(tally, key) << 16 | key->event;
}

static void apply_counts(struct updater *updater, const struct slice_loader *loader, bool subtract)
{
	static count_ranking *const rankings[] = { rank_by_offset, rank_by_total, rank_by_image };
	const struct tally *tally = loader->tally;
	AUTO_FREE int64_t *ids = slice_loader_image_ids(loader);
	AUTO_FREE struct ordered_count *sorted = order_counts(tally, rankings, COUNT_OF(rankings));

	for (size_t i = 0; i < tally->counts.count;) {
		const struct tally_count_key *first = &sorted[i].count->key;
		const int64_t image = ids[first->leaf.image];
		const uint64_t total = rank_by_total(tally, first);
		uint64_t added = 0;

		for (; i < tally->counts.count && sorted[i].key == first->leaf.image &&
		       rank_by_total(tally, &sorted[i].count->key) == total;
		     i++) {
			const struct tally_count *count = sorted[i].count;
			const uint64_t samples = subtract ? -count->samples : count->samples;

			VECTOR_PUSH(&updater->hits,
				    (struct hit){ count->key.leaf.offset, samples });
			added += samples;
		}
		update_total(updater, image,
			     find_total(updater->db, image, ids[application_of(tally, first)],
					tally->runs.items->events.items[first->event].name),
			     added);
	}
}

/* Applies as many of the slices as are of one run and fit in memory, and returns how many. */
static size_t apply_batch(struct updater *updater, const struct slice_row *slices, size_t count,
			  bool subtract)
{
	const uint32_t shares = slice_shares(slices->entries);
	AUTO(tally_free) struct tally tally;
	size_t taken = 1;

	slice_tally_init(&tally, updater->db, slices->run);
	AUTO(slice_loader_free)
	struct slice_loader loader = slice_loader_start(updater->db, updater->codec, &tally,
							READ_COUNTS | READ_NO_PROCESSES);

	for (loader.filter.shares = shares; loader.filter.share < shares; loader.filter.share++) {
		slice_loader_add(&loader, slices, 0);
		while (shares == 1 && taken < count && slices[taken].run == slices->run &&
		       tally.counts.count + slices[taken].entries <= BATCH_COUNTS)
			slice_loader_add(&loader, &slices[taken++], 0);
		if (updater->db->failed)
			return count;
		apply_counts(updater, &loader, subtract);
		table_clear(&tally.counts);
	}
	return taken;
}

static void apply_slices(struct updater *updater, const struct slice_row *slices, size_t count,
			 bool subtract)
{
	for (size_t done = 0; done < count;)
		done += apply_batch(updater, slices + done, count - done, subtract);
}

static void apply_new_symbols(struct updater *updater)
{
	struct renamed {
		int64_t image, total;
	};
	AUTO_VECTOR VECTOR(struct renamed) totals = { 0 };

	SQL_EACH(row, updater->db,
		 "SELECT i.id, t.id FROM image i CROSS JOIN image_total t ON t.image = i.id"
		 " WHERE NOT i.settled AND t.unnamed") {
		const int64_t image = row_integer(&row);

		VECTOR_PUSH(&totals, (struct renamed){ image, row_integer(&row) });
	}
	VECTOR_EACH(renamed, &totals)
		update_total(updater, renamed->image, renamed->total, 0);
	SQL_RUN(updater->db, "UPDATE image SET settled = 1 WHERE NOT settled");
}

void totals_update(struct database *db, struct codec *codec)
{
	AUTO(updater_free) struct updater updater = { .db = db, .codec = codec };
	AUTO_VECTOR slice_row_list slices = { 0 };
	size_t count = 0;

	apply_new_symbols(&updater);
	slice_rows_list(db, &slices);
	summaries_update(db, codec, &slices);
	VECTOR_EACH(slice, &slices)
		if (!slice->in_totals)
			slices.items[count++] = *slice;
	apply_slices(&updater, slices.items, count, false);
	if (count)
		SQL_RUN(db, "UPDATE slice SET settled = 1 WHERE NOT settled");
}

void totals_subtract(struct database *db, struct codec *codec, const struct slice_row *slices,
		     size_t count)
{
	AUTO(updater_free) struct updater updater = { .db = db, .codec = codec };

	apply_slices(&updater, slices, count, true);
	summaries_subtract(db, codec, slices, count);
}
