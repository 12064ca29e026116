#include "lib/fleet/names.h"
#include "lib/fleet/wire.h"

void catalogue_init(struct catalogue *catalogue)
{
	*catalogue = (struct catalogue){ .images = TABLE_OF(struct fleet_image) };
	tally_init(&catalogue->tally);
}

void catalogue_free(struct catalogue *catalogue)
{
	tally_free(&catalogue->tally);
	table_free(&catalogue->images);
	buffer_free(&catalogue->unfetched);
}

static uint64_t id_in_path(const struct tally_image *image)
{
	return strtoull(image->key.path, NULL, 16);
}

void catalogue_want(struct catalogue *catalogue, const struct tally *tally)
{
	TABLE_EACH(const struct tally_image, image, &tally->images) {
		const uint64_t id = id_in_path(image);
		bool added;
		struct fleet_image *entry = table_upsert(&catalogue->images, &id, &added);

		if (added) {
			entry->number = TALLY_NONE;
			wire_put(&catalogue->unfetched, id, 8);
		}
	}
}

/* Hosts may describe one image differently, as when only some have its debug file. */
static void decode_image(struct catalogue *catalogue, struct cursor *in)
{
	struct tally *tally = &catalogue->tally;
	const uint64_t id = cursor_u64(in);
	const char *path = wire_text(in, &tally->strings),
		   *identity = wire_text(in, &tally->strings);
	const uint8_t kind = cursor_u8(in), names = cursor_u8(in);
	const char *file = wire_text(in, &tally->strings);
	struct cursor segments = wire_array(in, 8);
	struct fleet_image *entry = table_find(&catalogue->images, &id);

	if (!entry || kind > SESSION_LAST_IMAGE_KIND || names > NAMES_FULL) {
		cursor_fail(in);
		return;
	}
	entry->number = tally_add_image(tally, kind, path, identity);
	struct tally_image *image = tally_image(tally, entry->number);

	if (names > image->names)
		image->names = names;
	if (*file)
		image->file = file;
	for (const bool wanted = !image->segments.count; wanted && segments.left;) {
		struct image_segment segment;

		cursor_copy(&segments, &segment, sizeof segment);
		VECTOR_PUSH(&image->segments, segment);
	}
}

static void decode_symbol(struct catalogue *catalogue, struct cursor *in)
{
	const uint64_t id = cursor_u64(in), offset = cursor_u64(in), size = cursor_u64(in);
	const struct image_symbol symbol = { offset, size,
					     wire_text(in, &catalogue->tally.strings) };
	const struct fleet_image *entry = table_find(&catalogue->images, &id);

	if (entry && entry->number != TALLY_NONE)
		tally_add_symbol(&catalogue->tally, entry->number, symbol);
}

static bool fetch(struct catalogue *catalogue, struct server *server, const char *sql,
		  void (*decode)(struct catalogue *, struct cursor *), struct error *err)
{
	const struct attachment attachments[] = {
		{ "wanted_images", "image UInt64", &catalogue->unfetched }, { 0 }
	};
	AUTO(buffer_free) struct buffer reply = { 0 };

	if (!server_query(server, sql, attachments, &reply, err))
		return false;
	struct cursor in = cursor_over(reply.bytes, reply.size);

	while (in.left)
		decode(catalogue, &in);
	return wire_check(&in, err);
}

bool catalogue_fetch(struct catalogue *catalogue, struct server *server, struct error *err)
{
	const bool fetched = !catalogue->unfetched.size ||
			     (fetch(catalogue, server,
				    "SELECT image, path, identity, kind, names, file, "
				    "segments FROM images WHERE image IN wanted_images",
				    decode_image, err) &&
			      fetch(catalogue, server,
				    "SELECT image, start, size, name FROM symbols WHERE image IN "
				    "wanted_images ORDER BY image, start",
				    decode_symbol, err));

	catalogue->unfetched.size = 0;
	return fetched;
}

bool catalogue_resolve(const struct catalogue *catalogue, struct tally *tally, struct error *err)
{
	TABLE_EACH(struct tally_image, image, &tally->images) {
		const uint64_t id = id_in_path(image);
		const struct fleet_image *entry = table_find(&catalogue->images, &id);

		if (!entry || entry->number == TALLY_NONE)
			return fail(err,
				    "the server has counts for an image that its table of images "
				    "lacks; push again from the hosts, which sends their names "
				    "again");
		image->key = tally_image(&catalogue->tally, entry->number)->key;
		image->kind = tally_image(&catalogue->tally, entry->number)->kind;
	}
	return true;
}
