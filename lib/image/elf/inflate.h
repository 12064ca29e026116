/* The contents of compressed sections. */
#pragma once

#include <stdbool.h>

#include "lib/base/buffer.h"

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
