/*
 * Sessions that are kept for pcfleet.
 *
 * Only the fleet's server knows what has been pushed, and it may be down when a session is reset or
 * gives way to a new recording. So in a directory that pcfleet pushes, such a session is kept as
 * samples/unpushed-TIME, and the next push that works sends and removes it.
 *
 * A running push marks the directory with a lock, which needs only the right to read it. A push
 * that may write there also leaves the file samples/.pushed, which lasts between pushes.
 *
 * Each function takes the path of any session in the directory.
 */
#pragma once

#include "lib/base/text.h"

enum {
	UNPUSHED_MOST_SESSIONS = 64,
	UNPUSHED_MOST_BYTES = 1 << 30, /* though the newest is kept whatever its size */
	UNPUSHED_MARK_DAYS = 7,        /* for which the file counts after the last push */
};

/* Marks the directory as pushed. The lock lasts until the returned descriptor, or -1, is closed. */
int unpushed_mark_directory(const char *session);
/*
 * Returns the name to keep the session under, for the caller to free, or NULL if nothing pushes the
 * directory. Removes the oldest kept sessions as far as the bounds require.
 */
char *unpushed_reserve(const char *session);
/* Appends the paths of the kept sessions, oldest first. */
void unpushed_list(const char *session, text_list *paths);
