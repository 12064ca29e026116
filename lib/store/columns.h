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
