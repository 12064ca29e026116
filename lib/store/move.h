/* Moving, copying and removing a session with its side files. Readers may have it open. */
#pragma once

#include "lib/store/writer.h"

/* Both refuse a session that a writer has open. */
bool session_move(const char *from, const char *to, bool replace, struct error *err);
bool session_remove(const char *path, struct error *err);

/* Writes what was committed when it began as a single file, which replaces `to` once whole. */
bool session_copy(const char *from, const char *to, const struct session_options *options,
		  struct error *err);

/*
 * Removes a directory's current session, if there is one. Where pcfleet pushes that directory, the
 * session is set aside for it instead: see lib/store/unpushed.h.
 */
bool session_reset(const char *path, struct error *err);
/* Sets a copy aside in the same way, for a session that stops being current but stays. */
bool session_keep_unpushed(const char *path, struct error *err);
/*
 * Moves the session to `saved`, or resets it if that is NULL, and leaves an empty one in its place.
 * A report finds the one or the other at every moment.
 */
bool session_renew(const char *path, const char *saved, const struct session_options *options,
		   struct error *err);
