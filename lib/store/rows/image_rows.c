/* Stores images, with their segments and symbols, as rows of a session, and reads them back. */
#include "lib/base/sort.h"
#include "lib/store/rows/rows.h"

enum {
	ROWS_PER_SEEK = 8
};

/* SQLite orders offsets as signed numbers, which is right as long as no symbol spans a wrap. */
static bool is_storable(const struct image_symbol *symbol)
{
	const uint64_t last = symbol->offset + symbol->size - 1;

	return symbol->size && last >= symbol->offset && !((last ^ symbol->offset) >> 63);
}

/* A symbol that holds any of the offsets from `first` to `last`. */
static struct stretch find_symbol(struct database *db, int64_t image, uint64_t first, uint64_t last)
{
	SQL_EACH(row, db,
		 "SELECT start, size, id FROM symbol WHERE image = ? AND start <= ?"
		 " ORDER BY start DESC LIMIT 1",
		 SQL_INT(image), SQL_INT(last)) {
		const uint64_t start = (uint64_t)row_integer(&row);
		const uint64_t end = start + (uint64_t)row_integer(&row) - 1;

		if (start <= last && end >= first)
			return (struct stretch){ start, end, row_integer(&row) };
	}
	return STRETCH_NONE;
}

void image_rows_seek(struct database *db, int64_t image, uint64_t offset, struct stretch *stretch)
{
	if (offset >= stretch->first && offset <= stretch->last)
		return;
	*stretch = find_symbol(db, image, offset, offset);
	if (stretch->symbol)
		return;
	*stretch = (struct stretch){ offset, offset >> 63 ? UINT64_MAX : INT64_MAX, 0 };
	SQL_EACH(row, db,
		 "SELECT start FROM symbol WHERE image = ? AND start > ? ORDER BY start LIMIT 1",
		 SQL_INT(image), SQL_INT(offset)) {
		const uint64_t next = (uint64_t)row_integer(&row);

		if (next > offset && next <= stretch->last)
			stretch->last = next - 1;
	}
}

typedef VECTOR(uint64_t) start_list;

/*
 * Most symbols that arrive are stored already. Reading them in order is far cheaper than a seek for
 * each.
 */
static void list_stored(struct database *db, int64_t id, const symbol_list *symbols,
			start_list *starts)
{
	SQL_EACH(row, db,
		 "SELECT start FROM symbol WHERE image = ? AND start BETWEEN ? AND ?"
		 " ORDER BY start LIMIT ?",
		 SQL_INT(id), SQL_INT(symbols->items[0].offset),
		 SQL_INT(symbols->items[symbols->count - 1].offset),
		 SQL_INT(symbols->count * ROWS_PER_SEEK))
		VECTOR_PUSH(starts, (uint64_t)row_integer(&row));
}

static void put_symbols(struct database *db, int64_t id, const symbol_list *symbols)
{
	if (!symbols->count)
		return;
	const bool had_any = SQL_INTEGER(db, "SELECT 1 FROM symbol WHERE image = ?", SQL_INT(id));
	AUTO_VECTOR start_list stored = { 0 };
	size_t next = 0;
	bool added = false;

	if (had_any)
		list_stored(db, id, symbols, &stored);
	VECTOR_EACH(symbol, symbols) {
		const uint64_t last = symbol->offset + symbol->size - 1;

		while (next < stored.count && stored.items[next] < symbol->offset)
			next++;
		if (!is_storable(symbol) || (next < stored.count && stored.items[next] <= last) ||
		    (had_any && find_symbol(db, id, symbol->offset, last).symbol))
			continue;
		SQL_RUN(db,
			"INSERT OR IGNORE INTO symbol (image, start, size, name)"
			" VALUES (?, ?, ?, ?)",
			SQL_INT(id), SQL_INT(symbol->offset), SQL_INT(symbol->size),
			SQL_TEXT(symbol->name));
		added = true;
	}
	if (added)
		SQL_RUN(db, "UPDATE image SET settled = 0 WHERE id = ? AND settled", SQL_INT(id));
}

static void put_segments(struct database *db, int64_t id, const segment_list *segments)
{
	AUTO(buffer_free) struct buffer packed = { 0 };

	for (size_t i = 0; i < segments->count && i < SESSION_MOST_SEGMENTS; i++) {
		buffer_add_varint(&packed, segments->items[i].offset);
		buffer_add_varint(&packed, segments->items[i].size);
		buffer_add_varint(&packed, segments->items[i].address);
	}
	packed_seal(&packed);
	if (segments->count)
		SQL_RUN(db, "UPDATE image SET segments = ?2 WHERE id = ?1 AND segments IS NOT ?2",
			SQL_INT(id), SQL_BLOB(packed.bytes, packed.size));
}

int64_t image_rows_put(struct database *db, const struct tally_image *image)
{
	int64_t id = SQL_INTEGER(db, "SELECT id FROM image WHERE path = ? AND identity = ?",
				 SQL_TEXT(image->key.path), SQL_TEXT(image->key.identity));

	if (!id) {
		SQL_RUN(db, "INSERT INTO image (path, identity, kind) VALUES (?, ?, ?)",
			SQL_TEXT(image->key.path), SQL_TEXT(image->key.identity),
			SQL_INT(image->kind));
		id = sqlite3_last_insert_rowid(db->handle);
	}
	if (image->names)
		SQL_RUN(db, "UPDATE image SET names = ?2 WHERE id = ?1 AND names < ?2", SQL_INT(id),
			SQL_INT(image->names));
	if (image->file)
		SQL_RUN(db, "UPDATE image SET file = ?2 WHERE id = ?1 AND file IS NOT ?2",
			SQL_INT(id), SQL_TEXT(image->file));
	put_segments(db, id, &image->segments);
	put_symbols(db, id, &image->symbols);
	return id;
}

/* Without its segments, an image's addresses are shown as offsets in its file. */
static void get_segments(struct database *db, struct cursor packed, struct tally *tally,
			 struct tally_image *image)
{
	segment_list *segments = &image->segments;

	if (db->format > 1 && packed.left && !packed_unseal(&packed)) {
		AUTO_FREE char *text = xasprintf("part of %s is damaged and was left out: the load "
						 "addresses of %s; no samples are missing",
						 db->path, image->key.path);

		VECTOR_EACH(run, &tally->runs)
			run_add_warning(run, text);
		return;
	}
	while (packed.left && segments->count < SESSION_MOST_SEGMENTS) {
		struct image_segment segment;

		segment.offset = cursor_varint(&packed);
		segment.size = cursor_varint(&packed);
		segment.address = cursor_varint(&packed);
		VECTOR_PUSH(segments, segment);
	}
	if (packed.left || packed.overrun)
		database_damaged(db, "an image's segments are malformed");
}

static void add_symbol(struct row *row, struct tally *tally, symbol_list *symbols)
{
	struct image_symbol symbol;

	symbol.offset = (uint64_t)row_integer(row);
	symbol.size = (uint64_t)row_integer(row);
	symbol.name = pool_intern(&tally->strings, row_text(row));
	if (is_storable(&symbol))
		VECTOR_PUSH(symbols, symbol);
}

/* Another session may have given the image some too. Of two that overlap, the lower stays. */
static void put_in_order(symbol_list *symbols)
{
	size_t kept = 0;

	VECTOR_SORT_BY_KEY(symbols);
	VECTOR_EACH(symbol, symbols)
		if (!kept || symbol->offset - symbols->items[kept - 1].offset >=
				     symbols->items[kept - 1].size)
			symbols->items[kept++] = *symbol;
	symbols->count = kept;
}

static void get_symbols(struct database *db, int64_t id, int64_t after, struct tally *tally,
			symbol_list *symbols)
{
	SQL_EACH(row, db,
		 "SELECT start, size, name FROM symbol WHERE image = ? AND +id > ? ORDER BY start",
		 SQL_INT(id), SQL_INT(after))
		add_symbol(&row, tally, symbols);
	put_in_order(symbols);
}

void image_rows_scan_symbols(struct database *db, struct tally *tally, struct table *stored)
{
	SQL_EACH(row, db, "SELECT image, start, size, name FROM symbol") {
		const int64_t id = row_integer(&row);
		struct stored_symbols *image = table_upsert(stored, &id, NULL);

		add_symbol(&row, tally, &image->symbols);
	}
}

void image_rows_take_symbols(struct stored_symbols *stored, struct tally_image *image)
{
	VECTOR_RESERVE(&image->symbols, image->symbols.count + stored->symbols.count);
	VECTOR_EACH(symbol, &stored->symbols)
		VECTOR_PUSH(&image->symbols, *symbol);
	VECTOR_FREE(&stored->symbols);
	put_in_order(&image->symbols);
}

uint32_t image_rows_get(struct database *db, int64_t id, int64_t symbols_after, struct tally *tally)
{
	SQL_EACH(row, db,
		 "SELECT kind, path, identity, names, file, segments FROM image WHERE id = ?",
		 SQL_INT(id)) {
		const enum image_kind kind =
			(enum image_kind)row_bounded(&row, SESSION_LAST_IMAGE_KIND);
		const char *path = row_text(&row);
		const uint32_t number = tally_add_image(tally, kind, path, row_text(&row));
		struct tally_image *image = tally_image(tally, number);
		const enum image_names names = (enum image_names)row_bounded(&row, NAMES_FULL);
		const char *file = row_text(&row);

		if (names > image->names)
			image->names = names;
		if (*file)
			image->file = pool_intern(&tally->strings, file);
		if (!image->segments.count)
			get_segments(db, row_blob(&row), tally, image);
		if (symbols_after != NO_SYMBOL)
			get_symbols(db, id, symbols_after, tally, &image->symbols);
		return number;
	}
	database_damaged(db, "an image is missing");
	return 0;
}
