/* How text is dressed for a terminal. All zeroes is the plain text that pipes and files get. */
#pragma once

#include "lib/base/buffer.h"

enum {
	/* With less room than this for a name, a line is left to wrap. */
	LEAST_NAME_COLUMNS = 20,
};

struct terminal_style {
	size_t width, height;
	bool colour;
};

enum tone {
	TONE_PLAIN,
	TONE_WARM,
	TONE_HOT, /* also: slower */
	TONE_FASTER,
	TONE_HEADING,
};

/* That of standard output. */
struct terminal_style terminal_style_detect(void);
enum tone tone_of_share(double percent);
/* Colours what `text` holds from `start` on. */
void terminal_style_paint(const struct terminal_style *style, enum tone tone, struct buffer *text,
			  size_t start);
/* Appends the name in the room that the last line of `text` has left. */
void terminal_style_add_name(const struct terminal_style *style, const char *name,
			     struct buffer *text);
/* Appends a line of prose, broken between words where it is wider than the terminal. */
void terminal_style_add_sentence(const struct terminal_style *style, const char *sentence,
				 struct buffer *text);

/* Whether it is a terminal on which so many columns would leave too few for a name. */
static inline bool terminal_style_is_narrow(const struct terminal_style *style, size_t columns)
{
	return style->width && style->width < columns + LEAST_NAME_COLUMNS;
}
