#include "lib/base/error.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

PRINTF_LIKE(3, 0)
static void compose(struct error *err, const char *cause, const char *format, va_list args)
{
	/* The arguments may point into the message that is being replaced. */
	char text[sizeof err->message];

	vsnprintf(text, sizeof text, format, args);
	if (cause) {
		strncat(text, ": ", sizeof text - strlen(text) - 1);
		const size_t used = strlen(text), added = strnlen(cause, sizeof text - used - 1);

		memcpy(text + used, cause, added);
		text[used + added] = '\0';
	}
	memcpy(err->message, text, strlen(text) + 1);
}

bool fail(struct error *err, const char *format, ...)
{
	va_list args;

	if (!err)
		return false;
	va_start(args, format);
	compose(err, NULL, format, args);
	va_end(args);
	err->code = 0;
	return false;
}

bool fail_errno(struct error *err, const char *format, ...)
{
	const int code = errno;
	va_list args;

	if (!err)
		return false;
	va_start(args, format);
	compose(err, strerror(code), format, args);
	va_end(args);
	err->code = code;
	errno = code;
	return false;
}

bool fail_context(struct error *err, const char *format, ...)
{
	va_list args;

	if (!err)
		return false;
	va_start(args, format);
	compose(err, err->message, format, args);
	va_end(args);
	return false;
}
