#include "report/table/json.h"

#include "lib/base/clock.h"
#include "lib/base/memory.h"
#include "lib/base/text.h"
#include "report/profile/escape.h"

struct buffer *json_next(struct json *json, const char *key)
{
	if (json->needs_comma)
		buffer_add(&json->text, ", ", json->spaced ? 2 : 1);
	if (key) {
		buffer_add_byte(&json->text, '"');
		buffer_add_text(&json->text, key);
		buffer_add(&json->text, "\": ", json->spaced ? 3 : 2);
	}
	json->needs_comma = true;
	return &json->text;
}

void json_open(struct json *json, const char *key, char bracket)
{
	buffer_add_byte(json_next(json, key), (uint8_t)bracket);
	json->needs_comma = false;
}

void json_close(struct json *json, char bracket)
{
	buffer_add_byte(&json->text, (uint8_t)bracket);
	json->needs_comma = true;
}

/* Millions of these make up a large page, and printf would take most of its time. */
void json_count(struct json *json, const char *key, uint64_t value)
{
	char digits[20];
	size_t first = sizeof digits;

	do
		digits[--first] = (char)('0' + value % 10);
	while (value /= 10);
	buffer_add(json_next(json, key), digits + first, sizeof digits - first);
}

void json_seconds(struct json *json, const char *key, int64_t nanoseconds)
{
	buffer_printf(json_next(json, key), "%.6f", (double)nanoseconds / (double)SECOND);
}

void json_name(struct json *json, const char *key, const char *text)
{
	AUTO(buffer_free) struct buffer printable = { 0 };

	text_add_printable(&printable, text ? text : "");
	escape_json(json_next(json, key), buffer_text(&printable));
}
