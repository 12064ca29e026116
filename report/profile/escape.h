/* Names as one harmless field, whatever bytes they hold. An invalid byte reads \xNN everywhere. */
#pragma once

#include <stdio.h>

#include "lib/base/buffer.h"

/* With its quotes. Also safe on a terminal and inside an HTML script element. NULL is null. */
void escape_json(struct buffer *out, const char *text);
/* Quoted if need be; one that a spreadsheet would take for a formula gets an apostrophe first. */
void escape_csv(struct buffer *out, const char *text);
/* Safe on a terminal, padded to `width` columns, and followed by at least one space. */
void escape_field(struct buffer *out, const char *text, size_t width);

/* OProfile's seven-character percentage: " 5.7192", "100.000", "      0", "6.5e-04". */
struct percent_text {
	char text[32];
};
struct percent_text percent_text(double percent);

static inline double percent_of(uint64_t part, uint64_t whole)
{
	return whole ? 100.0 * (double)part / (double)whole : 0;
}

/* Writes the buffer's contents and empties it. */
void flush_buffer(struct buffer *buffer, FILE *out);
