/* Copying a session, which may be live. */
#pragma once

#include "lib/store/writer.h"

/* Writes what was committed when it began as a single file, which replaces `to` once it is whole.
 */
bool session_copy(const char *from, const char *to, const struct session_options *options,
		  struct error *err);
