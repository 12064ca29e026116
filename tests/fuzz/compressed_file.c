/* A kernel module that is compressed with xz, zstd or gzip. */
#include <stdio.h>
#include <stdlib.h>

#include "lib/base/file.h"
#include "lib/base/memory.h"
#include "lib/image/elf/inflate.h"
#include "tests/fuzz/support/fuzz.h"

void write_seeds(void)
{
	static const char *const commands[] = { "seq 300 | xz -0", "seq 300 | gzip" };
	/* A zstd frame of one uncompressed block. */
	static const uint8_t frame[] = { 0x28, 0xb5, 0x2f, 0xfd, 0x20, 1, 9, 0, 0, 'a' };

	add_seed(frame, sizeof frame);
	for (size_t i = 0; i < COUNT_OF(commands); i++) {
		AUTO(buffer_free) struct buffer seed = { 0 };
		FILE *packer = popen(commands[i], "r"); // NOLINT(cert-env33-c): a fixed command

		if (!packer || !file_read_all(fileno(packer), SIZE_MAX, &seed, NULL) ||
		    pclose(packer))
			abort();
		add_seed(seed.bytes, seed.size);
	}
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO(buffer_free) struct buffer packed = { 0 };
	AUTO(buffer_free) struct buffer contents = { 0 };

	buffer_add(&packed, data, size);
	if (is_compressed_file(&packed) && inflate_file(&packed, &contents) &&
	    contents.size > INFLATED_FILE_LIMIT)
		abort();
	return 0;
}
