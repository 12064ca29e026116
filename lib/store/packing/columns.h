/*
 * Packed columns: byte strings that are compressed apart, because like values compress best
 * together and a reader can then skip what it does not need.
 *
 * The value is a varint count of columns; then for each its size, its stored size and the stored
 * bytes, which are a zstd frame unless the sizes are equal; then any padding.
 */
#pragma once

#include "lib/base/buffer.h"
#include "lib/base/cursor.h"

enum {
	MOST_COLUMNS = 32
};

/* Keeps zstd's working memory between uses. All zeroes is ready. */
struct codec {
	struct ZSTD_CCtx_s *compressor;
	struct ZSTD_DCtx_s *decompressor;
	struct buffer columns[MOST_COLUMNS];
};

void codec_free(struct codec *codec);

/* Empties the codec's columns and returns them, to be filled for columns_pack. */
struct buffer *columns_begin(struct codec *codec);
/* False if they are too large for a reader to accept. */
bool columns_pack(struct codec *codec, size_t count, struct buffer *out);
/*
 * Gives a cursor for each column whose bit is in `wanted`; the others, and those that the value
 * lacks, are empty. The cursors last until the codec's next use. False on damage.
 */
bool columns_unpack(struct codec *codec, struct cursor packed, uint32_t wanted,
		    struct cursor columns[MOST_COLUMNS]);

/* The CRC-32 of the bytes, continued from `so_far`, which is 0 at the beginning. */
uint32_t packed_checksum(uint32_t so_far, struct cursor bytes);
/* Appends the checksum of what the buffer holds. */
void packed_seal(struct buffer *value);
/* Takes the checksum off the end of a sealed value, and returns whether it was right. */
bool packed_unseal(struct cursor *value);
