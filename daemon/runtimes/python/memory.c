#include "daemon/runtimes/python/memory.h"

#include <sys/param.h>
#include <unistd.h>

static bool read_piece(struct cursor pieces, uint64_t address, void *to, size_t size)
{
	struct capture_item piece;
	struct cursor bytes;

	while (pieces.left && memory_next_item(&pieces, &piece, &bytes)) {
		cursor_bytes(&bytes, address - piece.value);
		if (!bytes.overrun && size <= bytes.left) {
			cursor_copy(&bytes, to, size);
			return true;
		}
	}
	return false;
}

bool memory_read(struct python_memory *memory, uint64_t address, void *to, size_t size)
{
	if (read_piece(memory->pieces, address, to, size))
		return true;
	memory->reads++;
	if (address && address <= INT64_MAX &&
	    pread(memory->fd, to, size, (off_t)address) == (ssize_t)size)
		return true;
	memset(to, 0, size);
	return false;
}

static const uint8_t *find_page(struct python_memory *memory, struct page_cache *cache,
				uint64_t address)
{
	for (uint32_t i = 0; i < MIN(cache->count, MEMORY_PAGES_KEPT); i++)
		if (cache->addresses[i] == address)
			return cache->bytes[i];
	const uint32_t slot = cache->count++ % MEMORY_PAGES_KEPT;
	const bool copied = memory_read(memory, address, cache->bytes[slot], MEMORY_PAGE);

	cache->addresses[slot] = copied ? address : UINT64_MAX;
	return copied ? cache->bytes[slot] : NULL;
}

bool memory_read_cached(struct python_memory *memory, struct page_cache *cache, uint64_t address,
			void *to, size_t size)
{
	for (size_t done = 0; done < size;) {
		const size_t inside = (address + done) % MEMORY_PAGE;
		const size_t part = MIN(size - done, MEMORY_PAGE - inside);
		const uint8_t *page = find_page(memory, cache, address + done - inside);

		if (!page) {
			memset(to, 0, size);
			return false;
		}
		memcpy((uint8_t *)to + done, page + inside, part);
		done += part;
	}
	return true;
}

uint64_t memory_word(struct python_memory *memory, uint64_t address)
{
	uint64_t word;

	memory_read(memory, address, &word, sizeof word);
	return word;
}

static void add_character(struct buffer *out, uint32_t character)
{
	/* Python keeps the bytes of a file name that are not UTF-8 as these surrogates. */
	if (character < 0x80 || (character >= 0xdc80 && character <= 0xdcff)) {
		buffer_add_byte(out, character ? (uint8_t)character : '?');
		return;
	}
	uint32_t following = 1U + (character >= 0x800) + (character >= 0x10000);

	buffer_add_byte(out, (uint8_t)(0xff80U >> following | character >> 6 * following));
	while (following--)
		buffer_add_byte(out, 0x80 | (character >> 6 * following & 0x3f));
}

bool memory_add_string(struct python_memory *memory, uint64_t address, struct buffer *out)
{
	uint8_t header[STRING_STATE + 1], text[LONGEST_PYTHON_STRING * sizeof(uint32_t)];

	memory_read(memory, address, header, sizeof header);
	const uint8_t state = header[STRING_STATE];
	const size_t width = state >> STRING_WIDTH_SHIFT & STRING_WIDTH_MASK;
	const size_t length = MIN(word_at(header, OBJECT_SIZE), LONGEST_PYTHON_STRING);
	const uint64_t data =
		state & STRING_IS_ASCII ? memory->layout->ascii_data : memory->layout->compact_data;

	if (word_at(header, OBJECT_TYPE) != memory->interpreter.string_type ||
	    !(state & STRING_IS_COMPACT) || (width != 1 && width != 2 && width != 4) ||
	    !memory_read(memory, address + data, text, length * width))
		return false;
	for (size_t i = 0; i < length; i++) {
		uint32_t character = 0;

		memcpy(&character, text + i * width, width);
		add_character(out, character);
	}
	return true;
}

bool memory_add_bytes(struct python_memory *memory, uint64_t address, size_t most,
		      struct buffer *out)
{
	uint8_t header[BYTES_DATA];

	memory_read(memory, address, header, sizeof header);
	const uint64_t size = word_at(header, OBJECT_SIZE);

	return word_at(header, OBJECT_TYPE) == memory->interpreter.bytes_type && size <= most &&
	       (!size || memory_read(memory, address + BYTES_DATA, buffer_extend(out, size), size));
}
