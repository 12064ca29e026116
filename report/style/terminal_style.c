#include "report/style/terminal_style.h"

#include <sys/ioctl.h>
#include <sys/param.h>
#include <unistd.h>

#include "lib/base/memory.h"
#include "report/style/short_names.h"

struct terminal_style terminal_style_detect(void)
{
	const char *type = getenv("TERM"), *refusal = getenv("NO_COLOR");
	struct winsize size;

	if (!type || !strcmp(type, "dumb") || ioctl(STDOUT_FILENO, TIOCGWINSZ, &size))
		return (struct terminal_style){ 0 };
	return (struct terminal_style){ size.ws_col, size.ws_row, !refusal || !*refusal };
}

enum tone tone_of_share(double percent)
{
	return percent >= 5 ? TONE_HOT : percent >= 0.5 ? TONE_WARM : TONE_PLAIN;
}

void terminal_style_paint(const struct terminal_style *style, enum tone tone, struct buffer *text,
			  size_t start)
{
	static const int codes[] = {
		[TONE_WARM] = 33, [TONE_HOT] = 31, [TONE_FASTER] = 32, [TONE_HEADING] = 1
	};

	if (!style->colour || tone == TONE_PLAIN)
		return;
	AUTO_FREE char *painted = xstrdup(buffer_text(text) + start);

	text->size = start;
	buffer_printf(text, "\033[%dm%s\033[m", codes[tone], painted);
}

static size_t last_line_columns(struct buffer *text)
{
	const char *all = buffer_text(text), *newline = memrchr(all, '\n', text->size);
	size_t columns = 0;

	for (const char *at = newline ? newline + 1 : all; *at; at++) {
		if (*at == '\033')
			at += strcspn(at, "m");
		else
			columns += (*at & 0xc0) != 0x80;
	}
	return columns;
}

void terminal_style_add_name(const struct terminal_style *style, const char *name,
			     struct buffer *text)
{
	if (!style->width) {
		text_add_printable(text, name);
		return;
	}
	const size_t used = last_line_columns(text);

	name_add_fitted(text, name, MAX(style->width, used + LEAST_NAME_COLUMNS) - used);
}

void terminal_style_add_sentence(const struct terminal_style *style, const char *sentence,
				 struct buffer *text)
{
	while (style->width && strlen(sentence) > style->width) {
		const char *space = memrchr(sentence, ' ', style->width + 1);

		if (!space)
			break;
		buffer_printf(text, "%.*s\n", (int)(space - sentence), sentence);
		sentence = space + 1;
	}
	buffer_printf(text, "%s\n", sentence);
}
