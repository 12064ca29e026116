/* Moving, copying and removing a session with its side files. Readers may have it open. */
#pragma once

#include "lib/store/writer.h"

/* Both refuse a session that a writer has open. */
bool session_move(const char *from, const char *to, bool replace, struct error *err);
bool session_remove(const char *path, struct error *err);

/* Writes what was committed when it began as a single file, which replaces `to` once whole. */
bool session_copy(const char *from, const char *to, const struct session_options *options,
		  struct error *err);
