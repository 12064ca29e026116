#include "lib/store/packing/columns.h"

#include <libdeflate.h>
#include <zstd.h>

#include "lib/store/limits.h"

enum {
	COMPRESSION_LEVEL = 3,
	SHORTEST_COMPRESSED = 48,
	LARGEST_KEPT_COLUMN = 1 << 16,
};

void codec_free(struct codec *codec)
{
	ZSTD_freeCCtx(codec->compressor);
	ZSTD_freeDCtx(codec->decompressor);
	for (size_t i = 0; i < MOST_COLUMNS; i++)
		buffer_free(&codec->columns[i]);
	*codec = (struct codec){ 0 };
}

struct buffer *columns_begin(struct codec *codec)
{
	for (size_t i = 0; i < MOST_COLUMNS; i++) {
		if (codec->columns[i].capacity > LARGEST_KEPT_COLUMN)
			buffer_free(&codec->columns[i]);
		codec->columns[i].size = 0;
	}
	return codec->columns;
}

/* Leaves `out` empty where compression gains nothing. */
static void compress(struct codec *codec, const struct buffer *column, struct buffer *out)
{
	out->size = 0;
	if (column->size < SHORTEST_COMPRESSED)
		return;
	if (!codec->compressor)
		codec->compressor = ZSTD_createCCtx();
	if (!codec->compressor)
		return;
	const size_t room = ZSTD_compressBound(column->size);
	const size_t size = ZSTD_compressCCtx(codec->compressor, buffer_extend(out, room), room,
					      column->bytes, column->size, COMPRESSION_LEVEL);

	out->size = ZSTD_isError(size) || size >= column->size ? 0 : size;
}

bool columns_pack(struct codec *codec, size_t count, struct buffer *out)
{
	struct buffer compressed = { 0 };
	size_t total = 0;

	while (count && !codec->columns[count - 1].size)
		count--;
	out->size = 0;
	buffer_add_varint(out, count);
	for (const struct buffer *column = codec->columns; column < codec->columns + count;
	     column++) {
		compress(codec, column, &compressed);
		const struct buffer *stored = compressed.size ? &compressed : column;

		buffer_add_varint(out, column->size);
		buffer_add_varint(out, stored->size);
		buffer_add(out, stored->bytes, stored->size);
		total += column->size;
	}
	buffer_free(&compressed);
	/*
	 * Pads a value that has compressed too well, or readers would refuse it as a decompression
	 * bomb.
	 */
	while (out->size * SESSION_MOST_EXPANSION < total)
		buffer_add_byte(out, 0);
	return total <= SESSION_MOST_BYTES;
}

static bool decompress(struct codec *codec, struct cursor stored, size_t size, struct buffer *out)
{
	if (!codec->decompressor)
		codec->decompressor = ZSTD_createDCtx();
	return codec->decompressor &&
	       ZSTD_decompressDCtx(codec->decompressor, buffer_extend(out, size), size, stored.at,
				   stored.left) == size;
}

bool columns_unpack(struct codec *codec, struct cursor packed, uint32_t wanted,
		    struct cursor columns[MOST_COLUMNS])
{
	struct buffer *buffers = columns_begin(codec);
	uint64_t room = packed.left < SESSION_MOST_BYTES / SESSION_MOST_EXPANSION
				? packed.left * SESSION_MOST_EXPANSION
				: SESSION_MOST_BYTES;
	const uint64_t count = cursor_varint(&packed);

	memset(columns, 0, MOST_COLUMNS * sizeof *columns);
	if (count > MOST_COLUMNS)
		return false;
	for (uint32_t i = 0; i < count; i++) {
		const uint64_t size = cursor_varint(&packed);
		const struct cursor stored = cursor_part(&packed, cursor_varint(&packed));

		if (packed.overrun || size > room || stored.left > size)
			return false;
		room -= size;
		if (!(wanted >> i & 1))
			continue;
		if (stored.left < size && !decompress(codec, stored, size, &buffers[i]))
			return false;
		columns[i] = stored.left < size ? cursor_over(buffers[i].bytes, size) : stored;
	}
	return !packed.overrun;
}

uint32_t packed_checksum(uint32_t so_far, struct cursor bytes)
{
	return bytes.left ? libdeflate_crc32(so_far, bytes.at, bytes.left) : so_far;
}

void packed_seal(struct buffer *value)
{
	const uint32_t checksum = packed_checksum(0, cursor_over(value->bytes, value->size));

	buffer_add(value, &checksum, sizeof checksum);
}

bool packed_unseal(struct cursor *value)
{
	struct cursor whole = *value;

	*value = cursor_part(&whole, whole.left - sizeof(uint32_t));
	return cursor_u32(&whole) == packed_checksum(0, *value) && !whole.overrun;
}
