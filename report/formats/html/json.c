#include "report/formats/html/json.h"

#include "lib/base/clock.h"
#include "lib/base/memory.h"
#include "lib/store/tally.h"
#include "report/profile/escape.h"

void json_next(struct buffer *out, const char *key)
{
	const uint8_t last = out->size ? out->bytes[out->size - 1] : ':';

	if (last != '{' && last != '[' && last != ':')
		buffer_add_byte(out, ',');
	if (key)
		buffer_printf(out, "\"%s\":", key);
}

void json_open(struct buffer *out, const char *key, char bracket)
{
	json_next(out, key);
	buffer_add_byte(out, (uint8_t)bracket);
}

void json_close(struct buffer *out, char bracket)
{
	buffer_add_byte(out, (uint8_t)bracket);
}

/* Millions of these make up a large page, and printf would take most of its time. */
void json_count(struct buffer *out, const char *key, uint64_t value)
{
	char digits[20];
	size_t first = sizeof digits;

	do
		digits[--first] = (char)('0' + value % 10);
	while (value /= 10);
	json_next(out, key);
	buffer_add(out, digits + first, sizeof digits - first);
}

/* TALLY_NONE is -1. */
static void json_index(struct buffer *out, const char *key, uint32_t value)
{
	if (value != TALLY_NONE) {
		json_count(out, key, value);
		return;
	}
	json_next(out, key);
	buffer_add_text(out, "-1");
}

void json_seconds(struct buffer *out, const char *key, int64_t nanoseconds)
{
	json_next(out, key);
	buffer_printf(out, "%.6f", (double)nanoseconds / (double)SECOND);
}

void json_name(struct buffer *out, const char *key, const char *text)
{
	AUTO(buffer_free) struct buffer printable = { 0 };

	text_add_printable(&printable, text ? text : "");
	json_next(out, key);
	escape_json(out, buffer_text(&printable));
}

void json_column(struct buffer *out, const char *key, const struct table *table, size_t offset)
{
	json_open(out, key, '[');
	for (uint32_t i = 0; i < table->count; i++)
		json_index(out, NULL,
			   *(const uint32_t *)((const char *)table_at(table, i) + offset));
	json_close(out, ']');
}
