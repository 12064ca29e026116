/* What a command says on stderr. Control characters other than newline are escaped. */
#pragma once

#include "lib/base/error.h"

/* The line as given. */
void message_plain(const char *format, ...) PRINTF_LIKE(1, 2);
/* "PROGRAM: warning: ..." */
void message_warning(const char *format, ...) PRINTF_LIKE(1, 2);
/* "PROGRAM: error: ...". Returns 1, the exit status of a failed command. */
int message_error(const char *format, ...) PRINTF_LIKE(1, 2);
