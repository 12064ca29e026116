#include "lib/base/message.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>

#include "lib/base/memory.h"
#include "lib/base/text.h"

PRINTF_LIKE(2, 0) static void say(const char *label, const char *format, va_list args)
{
	AUTO(buffer_free) struct buffer out = { 0 };
	char *text;

	if (vasprintf(&text, format, args) < 0)
		return;
	if (label)
		buffer_printf(&out, "%s: %s: ", program_invocation_short_name, label);
	for (char *rest = text; rest;) {
		text_add_printable(&out, strsep(&rest, "\n"));
		buffer_add_byte(&out, '\n');
	}
	fputs(buffer_text(&out), stderr);
	free(text);
}

void message_plain(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	say(NULL, format, args);
	va_end(args);
}

void message_warning(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	say("warning", format, args);
	va_end(args);
}

int message_error(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	say("error", format, args);
	va_end(args);
	return 1;
}
