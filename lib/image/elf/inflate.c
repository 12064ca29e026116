#include "lib/image/elf/inflate.h"

#include <libdeflate.h>
#include <lzma.h>
#include <stdint.h>
#include <sys/mman.h>
#include <zstd.h>

#include "lib/base/cursor.h"
#include "lib/base/memory.h"

#define INFLATED_LIMIT (UINT64_C(1) << 32)

enum {
	HUGE_PAGE = 2 << 20,
	BEST_ZLIB_RATIO = 1032,
	STEP = 64 * 1024,
	XZ_MEMORY_LIMIT = 256 << 20,
	XZ_MAGIC = 0x587a37fd,
	GZIP_MAGIC = 0x8b1f,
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

static bool inflate_xz_up_to(const struct buffer *packed, size_t limit, struct buffer *out)
{
	AUTO(lzma_end) lzma_stream stream = LZMA_STREAM_INIT;
	lzma_ret result = lzma_stream_decoder(&stream, XZ_MEMORY_LIMIT, 0);

	stream.next_in = packed->bytes;
	stream.avail_in = packed->size;
	while (result == LZMA_OK && out->size < limit) {
		stream.next_out = buffer_extend(out, STEP);
		stream.avail_out = STEP;
		result = lzma_code(&stream, LZMA_FINISH);
		out->size -= stream.avail_out;
	}
	return result == LZMA_STREAM_END;
}

bool inflate_xz(const struct buffer *packed, struct buffer *out)
{
	return inflate_xz_up_to(packed, XZ_MEMORY_LIMIT, out);
}

static bool inflate_zstd_file(const struct buffer *packed, struct buffer *out)
{
	ZSTD_DStream *stream = ZSTD_createDStream();
	ZSTD_inBuffer input = { .src = packed->bytes, .size = packed->size };
	size_t result = 1;

	for (bool full = stream;
	     full && result && !ZSTD_isError(result) && out->size < INFLATED_FILE_LIMIT;) {
		ZSTD_outBuffer output = { .dst = buffer_extend(out, STEP), .size = STEP };

		result = ZSTD_decompressStream(stream, &output, &input);
		out->size -= STEP - output.pos;
		full = output.pos == STEP;
	}
	ZSTD_freeDStream(stream);
	return !result;
}

/* The last four bytes of the file state its inflated size. */
static bool inflate_gzip_file(const struct buffer *packed, struct buffer *out)
{
	struct cursor end = cursor_over(packed->bytes, packed->size);

	cursor_bytes(&end, packed->size - sizeof(uint32_t));
	const uint32_t size = cursor_u32(&end);

	if (size > INFLATED_FILE_LIMIT || size / BEST_ZLIB_RATIO > packed->size)
		return false;
	struct libdeflate_decompressor *state = libdeflate_alloc_decompressor();
	const bool whole = state && libdeflate_gzip_decompress(state, packed->bytes, packed->size,
							       buffer_extend(out, size), size,
							       NULL) == LIBDEFLATE_SUCCESS;

	libdeflate_free_decompressor(state);
	return whole;
}

static uint32_t magic_of(const struct buffer *file)
{
	struct cursor start = cursor_over(file->bytes, file->size);

	return cursor_u32(&start);
}

bool is_compressed_file(const struct buffer *start)
{
	const uint32_t magic = magic_of(start);

	return magic == XZ_MAGIC || magic == ZSTD_MAGICNUMBER || (uint16_t)magic == GZIP_MAGIC;
}

bool inflate_file(const struct buffer *packed, struct buffer *out)
{
	if (magic_of(packed) == XZ_MAGIC)
		return inflate_xz_up_to(packed, INFLATED_FILE_LIMIT, out);
	return magic_of(packed) == ZSTD_MAGICNUMBER ? inflate_zstd_file(packed, out)
						    : inflate_gzip_file(packed, out);
}
