/*
 * What a repeating push would miss by following a session's name alone: the end of a session that
 * has been saved, reset or moved since the last push.
 *
 * The followed file is held open, so that it can be read once more wherever it went, even if
 * someone removed it by hand. That must not keep its disk space in use, so it is tried only once.
 * Sessions that were saved or reset can wait out an outage, because they are still in the
 * directory. The saved ones are recognised there by the runs that they hold.
 */
#pragma once

#include "lib/base/error.h"
#include "lib/base/pool.h"
#include "lib/base/table.h"
#include "lib/base/text.h"

struct follower {
	const char *path;
	int held;             /* the file that had the name when it was last looked at, or -1 */
	int mark;             /* holds the lock that has resets keep sessions for us, or -1 */
	int64_t began;        /* Unix nanoseconds */
	const char *held_run; /* the UUID of its newest run, or NULL */
	struct pool strings;
	struct table seen;     /* the UUIDs and hosts of the runs that were found under the name */
	struct table finished; /* files of the directory that need no push in their present state */
};

struct follower follower_start(const char *path);
void follower_free(struct follower *follower);
/* Whether the name has stopped leading to the file that is held. */
bool follower_has_lost_file(struct follower *follower);

typedef bool session_pusher(void *context, const char *path, struct error *err);

/*
 * Has `push` send the sessions that were kept for it, if the path is a directory's current session.
 */
bool follower_push_kept(struct follower *follower, session_pusher *push, void *context,
			struct error *err);
/* Has `push` send what has left the name, and takes hold of what is there now. */
bool follower_catch_up(struct follower *follower, session_pusher *push, void *context,
		       struct error *err);
