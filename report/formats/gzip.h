/* Compressing a buffer into the gzip format. */
#pragma once

#include "lib/base/buffer.h"

/* Appends to `out`. */
bool gzip_compress(const struct buffer *plain, struct buffer *out, struct error *err);
