#include "lib/image/elf/inflate.h"

#include <libdeflate.h>
#include <lzma.h>
#include <stdint.h>
#include <sys/mman.h>
#include <zstd.h>

#include "lib/base/memory.h"

#define INFLATED_LIMIT (UINT64_C(1) << 32)

enum {
	HUGE_PAGE = 2 << 20,
	BEST_ZLIB_RATIO = 1032,
	XZ_STEP = 64 * 1024,
	XZ_LIMIT = 256 << 20,
};

/*
 * Large sections get huge pages, because faulting in ordinary pages would add half to the time that
 * inflating takes.
 */
static void *allocate(size_t size)
{
	if (size < HUGE_PAGE)
		return malloc(size);
	const size_t rounded = (size + HUGE_PAGE - 1) / HUGE_PAGE * HUGE_PAGE;
	void *memory = aligned_alloc(HUGE_PAGE, rounded);

	if (memory)
		madvise(memory, rounded, MADV_HUGEPAGE);
	return memory;
}

/* The format allows a section to be several streams, one after another. */
static bool inflate_zlib(const uint8_t *packed, size_t packed_size, uint8_t *out, size_t size)
{
	struct libdeflate_decompressor *state = libdeflate_alloc_decompressor();
	size_t taken, given;

	while (state && size &&
	       libdeflate_zlib_decompress_ex(state, packed, packed_size, out, size, &taken,
					     &given) == LIBDEFLATE_SUCCESS) {
		packed += taken;
		packed_size -= taken;
		out += given;
		size -= given;
	}
	libdeflate_free_decompressor(state);
	return !size;
}

void *inflate_whole(enum compression method, const void *packed, size_t packed_size, size_t size)
{
	const bool possible = size <= INFLATED_LIMIT &&
			      (method == COMPRESSION_ZSTD || size / BEST_ZLIB_RATIO <= packed_size);
	AUTO_FREE void *out = possible ? allocate(size) : NULL;

	if (!out)
		return NULL;
	if (method == COMPRESSION_ZSTD)
		return ZSTD_decompress(out, size, packed, packed_size) == size ? TAKE(out) : NULL;
	return inflate_zlib(packed, packed_size, out, size) ? TAKE(out) : NULL;
}

bool inflate_xz(const struct buffer *packed, struct buffer *out)
{
	AUTO(lzma_end) lzma_stream stream = LZMA_STREAM_INIT;
	lzma_ret result = lzma_stream_decoder(&stream, XZ_LIMIT, 0);

	stream.next_in = packed->bytes;
	stream.avail_in = packed->size;
	while (result == LZMA_OK && out->size < XZ_LIMIT) {
		stream.next_out = buffer_extend(out, XZ_STEP);
		stream.avail_out = XZ_STEP;
		result = lzma_code(&stream, LZMA_FINISH);
		out->size -= stream.avail_out;
	}
	return result == LZMA_STREAM_END;
}
