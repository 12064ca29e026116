/* The little of the protocol buffer encoding that pprof's format needs. */
#pragma once

#include "lib/base/buffer.h"

enum protobuf_wire_type {
	PROTOBUF_VARINT = 0,
	PROTOBUF_BYTES = 2,
};

/* Zero is every field's default, and is left out. */
static inline void protobuf_add_number(struct buffer *out, uint32_t field, uint64_t value)
{
	if (!value)
		return;
	buffer_add_varint(out, field << 3 | PROTOBUF_VARINT);
	buffer_add_varint(out, value);
}

/* Moves `part`, which is a string, a message or packed numbers, into `out`, and empties it. */
static inline void protobuf_add_part(struct buffer *out, uint32_t field, struct buffer *part)
{
	buffer_add_varint(out, field << 3 | PROTOBUF_BYTES);
	buffer_add_varint(out, part->size);
	buffer_add(out, part->bytes, part->size);
	part->size = 0;
}
