#include "report/formats/gzip.h"

#include <libdeflate.h>

enum {
	/* On tables of numbers, higher levels take twice as long to save a few percent. */
	LEVEL = 4,
};

bool gzip_compress(const struct buffer *plain, struct buffer *out, struct error *err)
{
	struct libdeflate_compressor *compressor = libdeflate_alloc_compressor(LEVEL);

	if (!compressor)
		return fail(err, "out of memory for compressing the report");
	const size_t room = libdeflate_gzip_compress_bound(compressor, plain->size);
	void *packed = buffer_extend(out, room);

	out->size -= room -
		     libdeflate_gzip_compress(compressor, plain->bytes, plain->size, packed, room);
	libdeflate_free_compressor(compressor);
	return true;
}
