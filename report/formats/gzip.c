#include "report/formats/gzip.h"

#include <limits.h>
#include <zlib.h>

enum {
	GZIP_WRAPPER = 16,
	MEMORY_LEVEL = 8,
	/* On tables of numbers, higher levels take twice as long to save a few percent. */
	LEVEL = 4,
};

bool gzip_compress(const struct buffer *plain, struct buffer *out, struct error *err)
{
	z_stream stream = { .next_in = plain->bytes, .avail_in = (uInt)plain->size };

	if (plain->size > INT_MAX)
		return fail(err, "the report would exceed 2 GB; narrow it with a profile "
				 "specification or --threshold");
	if (deflateInit2(&stream, LEVEL, Z_DEFLATED, MAX_WBITS + GZIP_WRAPPER, MEMORY_LEVEL,
			 Z_DEFAULT_STRATEGY) != Z_OK)
		return fail(err, "cannot start zlib");
	stream.avail_out = (uInt)deflateBound(&stream, plain->size);
	stream.next_out = buffer_extend(out, stream.avail_out);
	const int status = deflate(&stream, Z_FINISH);

	out->size -= stream.avail_out;
	deflateEnd(&stream);
	return status == Z_STREAM_END || fail(err, "cannot compress the report");
}
