/*
 * The one way to read bytes that came from outside.
 *
 * A read past the end yields zero or NULL and sets `overrun` for good, so a parser may read a
 * whole structure and check once. Integers are little-endian, like every supported machine.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

struct cursor {
	const uint8_t *at;
	size_t left;
	bool overrun;
};

static inline struct cursor cursor_over(const void *bytes, size_t size)
{
	return (struct cursor){ .at = bytes, .left = size };
}

static inline void cursor_fail(struct cursor *cursor)
{
	cursor->left = 0;
	cursor->overrun = true;
}

/* Steps over `size` bytes and returns them. */
static inline const void *cursor_bytes(struct cursor *cursor, uint64_t size)
{
	const uint8_t *bytes = cursor->at;

	if (size > cursor->left) {
		cursor_fail(cursor);
		return NULL;
	}
	if (size) {
		cursor->at += size;
		cursor->left -= size;
	}
	return bytes;
}

/* As cursor_bytes, for a count that may itself be damaged. */
static inline const void *cursor_array(struct cursor *cursor, uint64_t count, size_t item_size)
{
	uint64_t size;

	return cursor_bytes(cursor,
			    __builtin_mul_overflow(count, item_size, &size) ? UINT64_MAX : size);
}

static inline void cursor_copy(struct cursor *cursor, void *to, size_t size)
{
	const void *bytes = cursor_bytes(cursor, size);

	if (bytes)
		memcpy(to, bytes, size);
	else
		memset(to, 0, size);
}

/* A cursor over the next `size` bytes, which this one steps over. */
static inline struct cursor cursor_part(struct cursor *cursor, uint64_t size)
{
	const void *bytes = cursor_bytes(cursor, size);

	return cursor->overrun ? (struct cursor){ .overrun = true } : cursor_over(bytes, size);
}

#define CURSOR_READER(name, type)                                                                  \
	static inline type name(struct cursor *cursor)                                             \
	{                                                                                          \
		type value;                                                                        \
		cursor_copy(cursor, &value, sizeof value);                                         \
		return value;                                                                      \
	}
CURSOR_READER(cursor_u8, uint8_t)
CURSOR_READER(cursor_u16, uint16_t)
CURSOR_READER(cursor_u32, uint32_t)
CURSOR_READER(cursor_u64, uint64_t)
#undef CURSOR_READER

/* Unsigned LEB128. */
static inline uint64_t cursor_varint(struct cursor *cursor)
{
	uint64_t value = 0;

	for (uint32_t shift = 0; shift < 64; shift += 7) {
		const uint8_t byte = cursor_u8(cursor);

		value |= (uint64_t)(byte & 0x7f) << shift;
		if (byte < 0x80)
			return value;
	}
	cursor_fail(cursor);
	return 0;
}

/* A NUL-terminated string; "" after an overrun. */
static inline const char *cursor_string(struct cursor *cursor)
{
	const size_t length = cursor->at ? strnlen((const char *)cursor->at, cursor->left) : 0;
	const char *text = cursor_bytes(cursor, length + 1);

	return text ? text : "";
}
