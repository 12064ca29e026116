#include "lib/image/elf/inflate.h"

#include <libdeflate.h>
#include <zstd.h>

#include "lib/base/buffer.h"
#include "lib/base/memory.h"
#include "tests/support/unit.h"

enum {
	SMALL = 1000,
	LARGE = (2 << 20) + 1 /* gets huge pages */
};

static const enum compression methods[] = { COMPRESSION_ZLIB, COMPRESSION_ZSTD };

static uint8_t *make_text(size_t size)
{
	uint8_t *text = xcalloc(size + 1, 1);

	for (size_t i = 0; i < size; i++)
		text[i] = (uint8_t)(i * i % 251);
	return text;
}

static void add_stream(struct buffer *out, enum compression method, const uint8_t *text,
		       size_t size)
{
	const size_t room = ZSTD_compressBound(size) + libdeflate_zlib_compress_bound(NULL, size);
	uint8_t *packed = buffer_extend(out, room);
	struct libdeflate_compressor *zlib = libdeflate_alloc_compressor(1);
	const size_t used = method == COMPRESSION_ZSTD
				    ? ZSTD_compress(packed, room, text, size, 1)
				    : libdeflate_zlib_compress(zlib, text, size, packed, room);

	libdeflate_free_compressor(zlib);
	assert_in_range(used, 1, room);
	out->size -= room - used;
}

static void assert_inflates(enum compression method, const struct buffer *packed,
			    const uint8_t *text, size_t size)
{
	AUTO_FREE void *result = inflate_whole(method, packed->bytes, packed->size, size);

	assert_non_null(result);
	assert_memory_equal(result, text, size);
}

static void every_method_gives_back_what_was_compressed(void **state)
{
	static const size_t sizes[] = { 0, SMALL, LARGE };
	AUTO_FREE uint8_t *text = make_text(LARGE);

	(void)state;
	for (size_t i = 0; i < COUNT_OF(methods); i++) {
		for (size_t j = 0; j < COUNT_OF(sizes); j++) {
			AUTO(buffer_free) struct buffer packed = { 0 };

			add_stream(&packed, methods[i], text, sizes[j]);
			assert_inflates(methods[i], &packed, text, sizes[j]);
		}
	}
}

static void a_section_may_be_several_streams(void **state)
{
	AUTO_FREE uint8_t *text = make_text(SMALL);

	(void)state;
	for (size_t i = 0; i < COUNT_OF(methods); i++) {
		AUTO(buffer_free) struct buffer packed = { 0 };

		add_stream(&packed, methods[i], text, 300);
		add_stream(&packed, methods[i], text + 300, SMALL - 300);
		assert_inflates(methods[i], &packed, text, SMALL);
	}
}

static void a_wrong_size_a_cut_or_a_bad_checksum_is_refused(void **state)
{
	AUTO_FREE uint8_t *text = make_text(SMALL);

	(void)state;
	for (size_t i = 0; i < COUNT_OF(methods); i++) {
		AUTO(buffer_free) struct buffer packed = { 0 };

		add_stream(&packed, methods[i], text, SMALL);
		assert_null(inflate_whole(methods[i], packed.bytes, packed.size, SMALL - 1));
		assert_null(inflate_whole(methods[i], packed.bytes, packed.size, SMALL + 1));
		assert_null(inflate_whole(methods[i], packed.bytes, packed.size, SIZE_MAX));
		assert_null(inflate_whole(methods[i], packed.bytes, packed.size - 1, SMALL));
		packed.bytes[packed.size - 1] ^= 1;
		if (methods[i] != COMPRESSION_ZSTD)
			assert_null(inflate_whole(methods[i], packed.bytes, packed.size, SMALL));
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_method_gives_back_what_was_compressed),
		cmocka_unit_test(a_section_may_be_several_streams),
		cmocka_unit_test(a_wrong_size_a_cut_or_a_bad_checksum_is_refused),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
