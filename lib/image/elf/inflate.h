/* The contents of compressed sections and files. */
#pragma once

#include <stdbool.h>

#include "lib/base/buffer.h"

enum {
	INFLATED_FILE_LIMIT = 1 << 30
};

enum compression {
	COMPRESSION_ZLIB,
	COMPRESSION_ZSTD,
};

/*
 * Returns the contents, for the caller to free, or NULL unless the data is intact and inflates to
 * exactly `size` bytes.
 */
void *inflate_whole(enum compression method, const void *packed, size_t packed_size, size_t size);
/* For data that does not state its size. Appends to `out`. */
bool inflate_xz(const struct buffer *packed, struct buffer *out);
/* Whether a file that starts with these bytes was made by xz, zstd or gzip. */
bool is_compressed_file(const struct buffer *start);
/* Inflates such a file into `out`, which must be empty. */
bool inflate_file(const struct buffer *packed, struct buffer *out);
