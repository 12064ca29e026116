/*
 * There is a total for each image, application and event, and under it one for each symbol.
 * Symbols may arrive long after the samples that hit them, so a total keeps its unnamed samples by
 * offset, packed. Every change is then one operation: join the changed offsets with the unnamed
 * ones, hand to symbols what they hold, and pack the rest again.
 *
 * What is yet to be taken in is flagged in the file, so a writer that was killed leaves nothing to
 * repair. Sums wrap, which lets a subtraction be the addition of a negative.
 */
#include "lib/store/totals.h"

#include "lib/base/sort.h"
#include "lib/store/count_order.h"
#include "lib/store/reader.h"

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

struct stored_symbol {
	uint64_t offset, size;
	int64_t id;
};

typedef VECTOR(struct hit) hit_list;

struct settler {
	struct database *db;
	struct codec *codec;
	int64_t image; /* whose symbols these are */
	VECTOR(struct stored_symbol) symbols;
	hit_list hits;
};

static void settler_free(struct settler *settler)
{
	VECTOR_FREE(&settler->symbols);
	VECTOR_FREE(&settler->hits);
}

static void load_symbols(struct settler *settler, int64_t image)
{
	if (settler->image == image)
		return;
	settler->image = image;
	settler->symbols.count = 0;
	SQL_EACH(row, settler->db, "SELECT start, size, id FROM symbol WHERE image = ?",
		 SQL_INT(image)) {
		struct stored_symbol symbol;

		symbol.offset = (uint64_t)row_integer(&row);
		symbol.size = (uint64_t)row_integer(&row);
		symbol.id = row_integer(&row);
		VECTOR_PUSH(&settler->symbols, symbol);
	}
	VECTOR_SORT_BY_KEY(&settler->symbols);
}

static int compare_with_symbol(const void *key, const void *item)
{
	const uint64_t offset = *(const uint64_t *)key;
	const struct stored_symbol *symbol = item;

	return offset < symbol->offset ? -1 : offset - symbol->offset >= symbol->size;
}

static const struct stored_symbol *find_symbol(const struct settler *settler, uint64_t offset)
{
	return settler->symbols.count
		       ? bsearch(&offset, settler->symbols.items, settler->symbols.count,
				 sizeof *settler->symbols.items, compare_with_symbol)
		       : NULL;
}

/* Adds them to the hits, which stay in order. */
static void load_unnamed(struct settler *settler, int64_t total)
{
	struct cursor columns[MOST_COLUMNS];
	struct hit hit = { 0 };

	SQL_EACH(row, settler->db,
		 "SELECT unnamed_offsets FROM image_total WHERE id = ? AND unnamed",
		 SQL_INT(total)) {
		if (!columns_unpack(settler->codec, row_blob(&row), UINT32_MAX, columns)) {
			database_damaged(settler->db, "a total is malformed");
			return;
		}
		while (columns[UNNAMED_OFFSETS].left) {
			hit.offset += cursor_varint(&columns[UNNAMED_OFFSETS]);
			hit.samples = cursor_varint(&columns[UNNAMED_SAMPLES]);
			VECTOR_PUSH(&settler->hits, hit);
		}
		VECTOR_SORT_BY_KEY(&settler->hits);
	}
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

/* Uses up the settler's hits, whose samples add up to `added`. */
static void update_total(struct settler *settler, int64_t total, uint64_t added)
{
	AUTO(buffer_free) struct buffer packed = { 0 };
	const hit_list *hits = &settler->hits;
	uint64_t unnamed = 0, previous = 0;

	load_unnamed(settler, total);
	struct buffer *columns = columns_begin(settler->codec);

	for (size_t i = 0; i < hits->count;) {
		const uint64_t offset = hits->items[i].offset;
		const struct stored_symbol *symbol = find_symbol(settler, offset);
		const uint64_t last = symbol ? symbol->offset + symbol->size - 1 : offset;
		uint64_t samples = hits->items[i++].samples;

		while (i < hits->count && hits->items[i].offset <= last)
			samples += hits->items[i++].samples;
		if (samples && symbol) {
			add_to_symbol(settler->db, total, symbol->id, samples);
		} else if (samples) {
			buffer_add_varint(&columns[UNNAMED_OFFSETS], offset - previous);
			buffer_add_varint(&columns[UNNAMED_SAMPLES], samples);
			previous = offset;
			unnamed += samples;
		}
	}
	settler->hits.count = 0;
	columns_pack(settler->codec, UNNAMED_COLUMNS, &packed);
	SQL_RUN(settler->db,
		"UPDATE image_total SET samples = samples + ?, unnamed = ?, unnamed_offsets = ? "
		"WHERE id = ?",
		SQL_INT(added), SQL_INT(unnamed), SQL_BLOB(packed.bytes, packed.size),
		SQL_INT(total));
	if ((int64_t)added <= 0)
		SQL_RUN(settler->db, "DELETE FROM image_total WHERE id = ? AND samples = 0",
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

static void apply_counts(struct settler *settler, const struct slice_loader *loader, bool subtract)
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

			VECTOR_PUSH(&settler->hits,
				    (struct hit){ count->key.leaf.offset, samples });
			added += samples;
		}
		load_symbols(settler, image);
		update_total(settler,
			     find_total(settler->db, image, ids[application_of(tally, first)],
					tally->runs.items->events.items[first->event].name),
			     added);
	}
}

/* Applies as many of the slices as are of one run and fit in memory, and returns how many. */
static size_t apply_batch(struct settler *settler, const struct slice_row *slices, size_t count,
			  bool subtract)
{
	AUTO(tally_free) struct tally tally;
	size_t taken = 0;

	slice_tally_init(&tally, settler->db, slices->run);
	AUTO(slice_loader_free)
	struct slice_loader loader =
		slice_loader_start(settler->db, settler->codec, &tally, READ_COUNTS);

	while (taken < count && slices[taken].run == slices->run &&
	       tally.counts.count < BATCH_COUNTS)
		slice_loader_add(&loader, slices[taken++].id, 0);
	if (settler->db->failed)
		return count;
	apply_counts(settler, &loader, subtract);
	return taken;
}

static void apply_slices(struct settler *settler, const struct slice_row *slices, size_t count,
			 bool subtract)
{
	for (size_t done = 0; done < count;)
		done += apply_batch(settler, slices + done, count - done, subtract);
}

static void apply_new_symbols(struct settler *settler)
{
	struct renamed {
		int64_t image, total;
	};
	AUTO_VECTOR VECTOR(struct renamed) totals = { 0 };

	SQL_EACH(row, settler->db,
		 "SELECT i.id, t.id FROM image i CROSS JOIN image_total t ON t.image = i.id"
		 " WHERE NOT i.settled AND t.unnamed") {
		const int64_t image = row_integer(&row);

		VECTOR_PUSH(&totals, (struct renamed){ image, row_integer(&row) });
	}
	VECTOR_EACH(renamed, &totals) {
		load_symbols(settler, renamed->image);
		update_total(settler, renamed->total, 0);
	}
	SQL_RUN(settler->db, "UPDATE image SET settled = 1 WHERE NOT settled");
}

void totals_settle(struct database *db, struct codec *codec)
{
	AUTO(settler_free) struct settler settler = { .db = db, .codec = codec };
	AUTO_VECTOR slice_row_list slices = { 0 };
	size_t count = 0;

	apply_new_symbols(&settler);
	slice_rows_list(db, &slices);
	VECTOR_EACH(slice, &slices)
		if (!slice->settled)
			slices.items[count++] = *slice;
	apply_slices(&settler, slices.items, count, false);
	if (count)
		SQL_RUN(db, "UPDATE slice SET settled = 1 WHERE NOT settled");
}

void totals_subtract(struct database *db, struct codec *codec, const struct slice_row *slices,
		     size_t count)
{
	AUTO(settler_free) struct settler settler = { .db = db, .codec = codec };

	apply_slices(&settler, slices, count, true);
}
