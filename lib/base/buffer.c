#include "lib/base/buffer.h"

#include <stdarg.h>
#include <stdio.h>

#include "lib/base/vector.h"

static uint8_t *make_room(struct buffer *buffer, size_t size)
{
	if (!buffer->bytes || size > buffer->capacity - buffer->size) {
		size_t wanted;

		if (__builtin_add_overflow(buffer->size, size, &wanted))
			wanted = SIZE_MAX;
		buffer->bytes = vector_grow(buffer->bytes, &buffer->capacity, wanted, 1);
	}
	return buffer->bytes + buffer->size;
}

void *buffer_extend(struct buffer *buffer, size_t size)
{
	uint8_t *room = make_room(buffer, size);

	buffer->size += size;
	return room;
}

void buffer_add(struct buffer *buffer, const void *bytes, size_t size)
{
	if (size)
		memcpy(buffer_extend(buffer, size), bytes, size);
}

void buffer_add_byte(struct buffer *buffer, uint8_t byte)
{
	*(uint8_t *)buffer_extend(buffer, 1) = byte;
}

void buffer_add_text(struct buffer *buffer, const char *text)
{
	buffer_add(buffer, text, strlen(text));
}

void buffer_add_hex(struct buffer *buffer, const void *bytes, size_t size)
{
	static const uint8_t digits[] = "0123456789abcdef";

	for (const uint8_t *byte = bytes; size; size--, byte++) {
		buffer_add_byte(buffer, digits[*byte >> 4]);
		buffer_add_byte(buffer, digits[*byte & 15]);
	}
}

void buffer_add_varint(struct buffer *buffer, uint64_t value)
{
	uint8_t *at = make_room(buffer, 10);

	for (; value >= 0x80; value >>= 7)
		*at++ = (uint8_t)(value | 0x80);
	*at++ = (uint8_t)value;
	buffer->size = (size_t)(at - buffer->bytes);
}

void buffer_printf(struct buffer *buffer, const char *format, ...)
{
	for (size_t room = 128;;) {
		va_list args;

		va_start(args, format);
		const int length = vsnprintf((char *)make_room(buffer, room), room, format, args);

		va_end(args);
		if (length < 0)
			return;
		if ((size_t)length < room) {
			buffer->size += (size_t)length;
			return;
		}
		room = (size_t)length + 1;
	}
}

char *buffer_text(struct buffer *buffer)
{
	*make_room(buffer, 1) = '\0';
	return (char *)buffer->bytes;
}

char *buffer_take_text(struct buffer *buffer)
{
	char *text = buffer_text(buffer);

	*buffer = (struct buffer){ 0 };
	return text;
}

void buffer_free(struct buffer *buffer)
{
	free(buffer->bytes);
	*buffer = (struct buffer){ 0 };
}
