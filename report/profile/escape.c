#include "report/profile/escape.h"

#include "lib/base/memory.h"
#include "lib/base/text.h"

static bool is_plain_in_json(const char *at, uint32_t character)
{
	if (character == '<')
		return at[1] != '/' && at[1] != '!';
	if (character < 0x80)
		return character >= ' ' && character != '"' && character != '\\' &&
		       character != 0x7f;
	return character >= 0xa0 && (character < 0x2028 || character > 0x202e) &&
	       (character < 0x2066 || character > 0x2069);
}

void escape_json(struct buffer *out, const char *text)
{
	if (!text) {
		buffer_add_text(out, "null");
		return;
	}
	buffer_add_byte(out, '"');
	while (*text) {
		const char *start = text;
		uint32_t character;
		size_t length;

		while ((length = text_decode_utf8(text, &character)) &&
		       is_plain_in_json(text, character))
			text += length;
		buffer_add(out, start, (size_t)(text - start));
		if (!*text)
			break;
		if (!length)
			buffer_printf(out, "\\\\x%02x", (uint8_t)*text++);
		else if (character == '"' || character == '\\')
			buffer_printf(out, "\\%c", *text);
		else
			buffer_printf(out, "\\u%04x", character);
		text += length;
	}
	buffer_add_byte(out, '"');
}

void escape_csv(struct buffer *out, const char *text)
{
	AUTO(buffer_free) struct buffer cell = { 0 };
	const char first = text[strspn(text, " ")];
	/* Where the list separator is a semicolon, an unquoted one would start a new cell. */
	const bool quoted = strpbrk(text, ",;\"");

	if (first && strchr("=+-@", first))
		buffer_add_byte(&cell, '\'');
	text_add_printable(&cell, text);
	if (quoted)
		buffer_add_byte(out, '"');
	for (size_t i = 0; i < cell.size; i++) {
		if (cell.bytes[i] == '"')
			buffer_add_byte(out, '"');
		buffer_add_byte(out, cell.bytes[i]);
	}
	if (quoted)
		buffer_add_byte(out, '"');
}

void escape_field(struct buffer *out, const char *text, size_t width)
{
	const size_t start = out->size;
	size_t columns = 0;

	text_add_printable(out, text);
	for (size_t i = start; i < out->size; i++)
		columns += (out->bytes[i] & 0xc0) != 0x80;
	const size_t padding = columns < width ? width - columns : 1;

	memset(buffer_extend(out, padding), ' ', padding);
}

struct percent_text percent_text(double percent)
{
	struct percent_text result;

	if (percent == 0)
		snprintf(result.text, sizeof result.text, "%7d", 0);
	else if (percent <= 0.001)
		snprintf(result.text, sizeof result.text, "%7.1e", percent);
	else
		snprintf(result.text, sizeof result.text, "%7.*f", percent < 99.99995 ? 4 : 3,
			 percent);
	return result;
}

void flush_buffer(struct buffer *buffer, FILE *out)
{
	if (buffer->size)
		fwrite(buffer->bytes, 1, buffer->size, out);
	buffer->size = 0;
}
