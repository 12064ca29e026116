/* Writing JSON. Each call adds a member of an object or, if `key` is NULL, an item of an array. */
#pragma once

#include "lib/base/buffer.h"

/*
 * All zeroes is an empty, compact document. The caller may empty `text` at any time, and frees it.
 */
struct json {
	struct buffer text;
	bool spaced; /* a space follows each comma and colon */
	bool needs_comma;
};

/* Begins a value, which the caller appends to the buffer that is returned. Keys are not escaped. */
struct buffer *json_next(struct json *json, const char *key);
void json_open(struct json *json, const char *key, char bracket);
void json_close(struct json *json, char bracket);
void json_count(struct json *json, const char *key, uint64_t value);
void json_seconds(struct json *json, const char *key, int64_t nanoseconds);
/* As a terminal would show it, with \xNN for what is not printable. */
void json_name(struct json *json, const char *key, const char *text);
