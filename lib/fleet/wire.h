/* Values in ClickHouse's RowBinary format: little-endian numbers, and lengths as varints. */
#pragma once

#include "lib/base/buffer.h"
#include "lib/base/cursor.h"
#include "lib/base/pool.h"
#include "lib/store/digest.h"
#include "lib/store/limits.h"

/* The low `size` bytes of the value. */
static inline void wire_put(struct buffer *out, uint64_t value, size_t size)
{
	buffer_add(out, &value, size);
}

static inline void wire_put_text(struct buffer *out, const char *text)
{
	buffer_add_varint(out, strlen(text));
	buffer_add_text(out, text);
}

static inline const char *wire_text(struct cursor *in, struct pool *pool)
{
	const struct cursor text = cursor_part(in, cursor_varint(in));

	return text.left ? pool_intern_bytes(pool, (const char *)text.at, text.left) : "";
}

static inline int64_t wire_time(struct cursor *in)
{
	const uint64_t time = cursor_u64(in);

	return time < SESSION_LATEST_TIME ? (int64_t)time : SESSION_LATEST_TIME;
}

/* A cursor over the items of an array of numbers. */
static inline struct cursor wire_array(struct cursor *in, size_t item_size)
{
	const uint64_t count = cursor_varint(in);

	return cursor_part(in, count <= in->left ? count * item_size : UINT64_MAX);
}

/* Call it when a reply has been read to its end. */
static inline bool wire_check(const struct cursor *in, struct error *err)
{
	return !in->overrun ||
	       fail(err,
		    "the server's reply is malformed; check that --url names a ClickHouse server");
}

static inline uint64_t wire_digest(const struct buffer *bytes)
{
	return stable_digest(STABLE_DIGEST_START, bytes->bytes, bytes->size);
}
