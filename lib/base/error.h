/* Errors are values: a function that can fail fills one in and returns false or NULL. */
#pragma once

#include <stdbool.h>

#define PRINTF_LIKE(string, first) __attribute__((format(printf, string, first)))

struct error {
	int code; /* errno, or 0 when the cause is not a system call */
	char message[2048];
};

/* Each returns false, for `return fail(err, ...)`, and accepts a NULL `err`. */
bool fail(struct error *err, const char *format, ...) PRINTF_LIKE(2, 3);
/* Appends ": " and the text for errno. */
bool fail_errno(struct error *err, const char *format, ...) PRINTF_LIKE(2, 3);
/* Puts the text and ": " before the message already there. */
bool fail_context(struct error *err, const char *format, ...) PRINTF_LIKE(2, 3);
