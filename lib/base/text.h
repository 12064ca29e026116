/* Text that came from outside: names are any bytes but NUL, and need not be UTF-8. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "lib/base/buffer.h"
#include "lib/base/vector.h"

typedef VECTOR(char *) text_list;

bool text_starts_with(const char *text, const char *prefix);
bool text_ends_with(const char *text, const char *suffix);
/* What follows the last slash. */
const char *text_base_name(const char *path);

/* The length of the valid UTF-8 character at `text`, or 0. */
size_t text_decode_utf8(const char *text, uint32_t *character);
/* Appends `text` with \xNN for each byte that is invalid, a control, or reorders the display. */
void text_add_printable(struct buffer *out, const char *text);
/* Appends `word`, quoted if a shell would need that to read it back as it was meant. */
void text_add_shell_word(struct buffer *out, const char *word);

/* Appends copies of the non-empty items between separators. */
void text_split(text_list *list, const char *text, char separator);
bool text_list_has(const text_list *list, const char *text);
void text_list_free(text_list *list);

/* The edit distance between two words, ignoring case, for suggesting the one that was meant. */
size_t text_distance(const char *a, const char *b);
