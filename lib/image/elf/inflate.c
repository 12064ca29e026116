#include "lib/image/elf/inflate.h"

#include <dlfcn.h>
#include <lzma.h>
#include <stdint.h>
#include <sys/mman.h>
#include <zlib.h>
#include <zstd.h>

#include "lib/base/memory.h"

#define INFLATED_LIMIT (UINT64_C(1) << 32)

enum {
	HUGE_PAGE = 2 << 20,
	BEST_ZLIB_RATIO = 1032,
	XZ_STEP = 64 * 1024,
	XZ_LIMIT = 256 << 20,
};

/* Faulting small pages in would take half as long again as filling them. */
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

/* Declared here so that building needs no trace of the library. Its soname fixes these types. */
static bool inflate_with_libdeflate(const void *packed, size_t packed_size, void *out, size_t size)
{
	void *library = dlopen("libdeflate.so.0", RTLD_NOW | RTLD_NODELETE);

	if (!library)
		return false;
	void *(*const begin)(void) = dlsym(library, "libdeflate_alloc_decompressor");
	void (*const end)(void *) = dlsym(library, "libdeflate_free_decompressor");
	int (*const run)(void *, const void *, size_t, void *, size_t, size_t *) =
		dlsym(library, "libdeflate_zlib_decompress");
	void *state = begin && end && run ? begin() : NULL;
	const bool inflated = state && !run(state, packed, packed_size, out, size, NULL);

	if (state)
		end(state);
	dlclose(library);
	return inflated;
}

/* The format allows a section to be several streams, one after another. */
static bool inflate_with_zlib(const uint8_t *packed, size_t packed_size, uint8_t *out, size_t size)
{
	while (size) {
		uLong taken = packed_size;
		uLongf given = size;

		if (uncompress2(out, &given, packed, &taken) != Z_OK)
			return false;
		packed += taken;
		packed_size -= taken;
		out += given;
		size -= given;
	}
	return true;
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
	if (method == COMPRESSION_ZLIB_QUICKLY &&
	    inflate_with_libdeflate(packed, packed_size, out, size))
		return TAKE(out);
	return inflate_with_zlib(packed, packed_size, out, size) ? TAKE(out) : NULL;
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
