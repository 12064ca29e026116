#include "lib/fleet/names.h"
#include "lib/fleet/records.h"
#include "lib/fleet/wire.h"

enum {
	MOST_KNOWN = 1 << 19,
	QUESTIONS_AT_ONCE = 1 << 16
};

/* Encodes every column of an image's row except the digest. */
static void encode_image(struct buffer *out, uint64_t id, const struct tally_image *image)
{
	wire_put(out, id, 8);
	wire_put_text(out, image->key.path);
	wire_put_text(out, image->key.identity);
	wire_put(out, image->kind, 1);
	wire_put(out, image->names, 1);
	wire_put_text(out, image->file ? image->file : "");
	buffer_add_varint(out, image->segments.count * 3);
	VECTOR_EACH(segment, &image->segments) {
		wire_put(out, segment->offset, 8);
		wire_put(out, segment->size, 8);
		wire_put(out, segment->address, 8);
	}
}

/* Rows that are sent unless the server turns out to have them. */
struct offer {
	enum fleet_table table;
	const char *question;
	struct buffer keys, rows;
	VECTOR(size_t) ends; /* of each row */
};

static void offer_free(struct offer *offer)
{
	buffer_free(&offer->keys);
	buffer_free(&offer->rows);
	VECTOR_FREE(&offer->ends);
}

static void learn(struct table *known, const struct buffer *keys)
{
	for (size_t at = 0; at + sizeof(struct name_key) <= keys->size;
	     at += sizeof(struct name_key))
		table_intern(known, keys->bytes + at, NULL);
}

static bool make_offer(struct offer *offer, struct server *server, struct table *known,
		       struct error *err)
{
	const struct attachment attachments[] = {
		{ "offered", "image UInt64, detail UInt64", &offer->keys }, { 0 }
	};
	AUTO(buffer_free) struct buffer reply = { 0 };
	AUTO(outbox_free) struct outbox outbox = { 0 };

	if (!offer->ends.count)
		return true;
	if (!server_query(server, offer->question, attachments, &reply, err))
		return false;
	learn(known, &reply);
	for (size_t i = 0, start = 0; i < offer->ends.count; start = offer->ends.items[i++])
		if (!table_find(known, offer->keys.bytes + i * sizeof(struct name_key)))
			buffer_add(&outbox.rows[offer->table], offer->rows.bytes + start,
				   offer->ends.items[i] - start);
	if (!outbox_send(&outbox, server, err))
		return false;
	learn(known, &offer->keys);
	offer->keys.size = offer->rows.size = offer->ends.count = 0;
	return true;
}

static void end_row(struct offer *offer, const struct name_key *key)
{
	buffer_add(&offer->keys, key, sizeof *key);
	VECTOR_PUSH(&offer->ends, offer->rows.size);
}

static void offer_image(struct offer *offer, uint64_t id, const struct tally_image *image,
			const struct table *known)
{
	AUTO(buffer_free) struct buffer row = { 0 };

	encode_image(&row, id, image);
	const struct name_key key = { id, wire_digest(&row) };

	if (table_find(known, &key))
		return;
	buffer_add(&offer->rows, row.bytes, row.size);
	wire_put(&offer->rows, key.detail, 8);
	end_row(offer, &key);
}

static void offer_symbol(struct offer *offer, uint64_t id, const struct image_symbol *symbol,
			 const struct table *known)
{
	const struct name_key key = { id, symbol->offset };

	if (table_find(known, &key))
		return;
	wire_put(&offer->rows, id, 8);
	wire_put(&offer->rows, symbol->offset, 8);
	wire_put(&offer->rows, symbol->size, 8);
	wire_put_text(&offer->rows, symbol->name);
	end_row(offer, &key);
}

bool names_send(struct server *server, const struct tally *tally, const char *host,
		struct table *known, struct error *err)
{
	AUTO(offer_free)
	struct offer images = {
		.table = FLEET_IMAGES,
		.question = "SELECT image, digest FROM images WHERE (image, digest) IN offered",
	};
	AUTO(offer_free)
	struct offer symbols = {
		.table = FLEET_SYMBOLS,
		.question = "SELECT image, start FROM symbols WHERE (image, start) IN offered",
	};

	if (known->count > MOST_KNOWN)
		table_free(known);
	TABLE_EACH(const struct tally_image, image, &tally->images) {
		const uint64_t id = image_id(image, host);

		offer_image(&images, id, image, known);
		VECTOR_EACH(symbol, &image->symbols)
			offer_symbol(&symbols, id, symbol, known);
		if (symbols.ends.count >= QUESTIONS_AT_ONCE &&
		    !make_offer(&symbols, server, known, err))
			return false;
	}
	return make_offer(&images, server, known, err) && make_offer(&symbols, server, known, err);
}
