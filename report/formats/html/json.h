/* Writing JSON with no state: a comma goes in wherever the last byte shows that one is due. */
#pragma once

#include "lib/base/buffer.h"
#include "lib/base/table.h"

/* Begins a member of an object or, if `key` is NULL, an item of an array. */
void json_next(struct buffer *out, const char *key);
void json_open(struct buffer *out, const char *key, char bracket);
void json_close(struct buffer *out, char bracket);
void json_count(struct buffer *out, const char *key, uint64_t value);
void json_seconds(struct buffer *out, const char *key, int64_t nanoseconds);
/* Shown as a terminal would show it, with \xNN for what is not printable. */
void json_name(struct buffer *out, const char *key, const char *text);
/* An array of one uint32_t member of each entry. */
void json_column(struct buffer *out, const char *key, const struct table *table, size_t offset);
