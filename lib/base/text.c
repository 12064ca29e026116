#include "lib/base/text.h"

#include <ctype.h>
#include <sys/param.h>

#include "lib/base/memory.h"

#define PLAIN_CHARACTERS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_-+=.,:/@%"

bool text_starts_with(const char *text, const char *prefix)
{
	return !strncmp(text, prefix, strlen(prefix));
}

bool text_ends_with(const char *text, const char *suffix)
{
	const size_t length = strlen(text), suffix_length = strlen(suffix);

	return length >= suffix_length && !strcmp(text + length - suffix_length, suffix);
}

const char *text_base_name(const char *path)
{
	const char *slash = strrchr(path, '/');

	return slash ? slash + 1 : path;
}

size_t text_decode_utf8(const char *text, uint32_t *character)
{
	static const uint32_t least[] = { [2] = 0x80, [3] = 0x800, [4] = 0x10000 };
	const uint8_t *bytes = (const uint8_t *)text;

	*character = bytes[0];
	if (bytes[0] < 0x80)
		return 1;
	if (bytes[0] < 0xc0 || bytes[0] >= 0xf8)
		return 0;
	const size_t length = 2U + (bytes[0] >= 0xe0) + (bytes[0] >= 0xf0);
	uint32_t value = bytes[0] & (0x7fU >> length);

	for (size_t i = 1; i < length; i++) {
		if ((bytes[i] & 0xc0) != 0x80)
			return 0;
		value = value << 6 | (bytes[i] & 0x3fU);
	}
	if (value < least[length] || value > 0x10ffff || (value >= 0xd800 && value <= 0xdfff))
		return 0;
	*character = value;
	return length;
}

static bool is_printable(uint32_t character)
{
	const bool control = character < 0x20 || (character >= 0x7f && character < 0xa0);
	const bool layout = (character >= 0x2028 && character <= 0x202e) ||
			    (character >= 0x2066 && character <= 0x2069);

	return !control && !layout && character != 0xfffe && character != 0xffff;
}

void text_add_printable(struct buffer *out, const char *text)
{
	while (*text) {
		const char *start = text;
		uint32_t character;
		size_t length;

		/* Nearly all names are plain ASCII, which needs no decoding. */
		while (*text >= ' ' && *text <= '~')
			text++;
		while ((length = text_decode_utf8(text, &character)) && is_printable(character))
			text += length;
		buffer_add(out, start, (size_t)(text - start));
		if (*text)
			buffer_printf(out, "\\x%02x", (uint8_t)*text++);
	}
}

void text_add_shell_word(struct buffer *out, const char *word)
{
	const char *quote = *word && !word[strspn(word, PLAIN_CHARACTERS)] ? "" : "'";

	buffer_add_text(out, quote);
	for (; *word; word++) {
		if (*word == '\'')
			buffer_add_text(out, "'\\'");
		buffer_add_byte(out, (uint8_t)*word);
	}
	buffer_add_text(out, quote);
}

void text_split(text_list *list, const char *text, char separator)
{
	while (*text) {
		const char *end = strchrnul(text, separator);

		if (end > text)
			VECTOR_PUSH(list, xstrndup(text, (size_t)(end - text)));
		text = *end ? end + 1 : end;
	}
}

bool text_list_has(const text_list *list, const char *text)
{
	VECTOR_EACH(item, list)
		if (!strcmp(*item, text))
			return true;
	return false;
}

void text_list_free(text_list *list)
{
	VECTOR_EACH(item, list)
		free(*item);
	VECTOR_FREE(list);
}

size_t text_distance(const char *a, const char *b)
{
	const size_t length = strlen(b);
	size_t *row = xcalloc(length + 1, sizeof *row);

	for (size_t j = 0; j <= length; j++)
		row[j] = j;
	for (; *a; a++) {
		size_t diagonal = row[0]++;

		for (size_t j = 1; j <= length; j++) {
			const size_t replaced =
				diagonal + (tolower((uint8_t)*a) != tolower((uint8_t)b[j - 1]));

			diagonal = row[j];
			row[j] = MIN(replaced, MIN(row[j], row[j - 1]) + 1);
		}
	}
	const size_t distance = row[length];

	free(row);
	return distance;
}
