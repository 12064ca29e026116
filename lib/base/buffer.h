/* Growing bytes, for building text or packed data. All zeroes is an empty buffer. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "lib/base/error.h"

struct buffer {
	uint8_t *bytes;
	size_t size, capacity;
};

/* Lengthens the buffer and returns the new, unset bytes. */
void *buffer_extend(struct buffer *buffer, size_t size) __attribute__((returns_nonnull));
void buffer_add(struct buffer *buffer, const void *bytes, size_t size);
void buffer_add_byte(struct buffer *buffer, uint8_t byte);
/* Without its NUL. */
void buffer_add_text(struct buffer *buffer, const char *text);
/* Two lower-case digits for each byte. */
void buffer_add_hex(struct buffer *buffer, const void *bytes, size_t size);
/* Unsigned LEB128, as cursor_varint reads it. */
void buffer_add_varint(struct buffer *buffer, uint64_t value);
void buffer_printf(struct buffer *buffer, const char *format, ...) PRINTF_LIKE(2, 3);
/* The contents with a NUL after them, valid until the buffer next changes. */
char *buffer_text(struct buffer *buffer) __attribute__((returns_nonnull));
/* As buffer_text, but the caller frees the result and the buffer is left empty. */
char *buffer_take_text(struct buffer *buffer) __attribute__((returns_nonnull));
void buffer_free(struct buffer *buffer);
