#include "lib/base/shell_word.h"

#include <string.h>

#define PLAIN_CHARACTERS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_-+=.,:/@%"

void shell_word_add(struct buffer *out, const char *word)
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
