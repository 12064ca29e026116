/*
 * DIR/lock gives a session directory to one collector at a time.
 *
 * The file holds a pid, for people. What counts is a record lock on it, which ends with its
 * process: so a file that nobody has locked is stale, and the pid in it is never acted on.
 */
#pragma once

#include <sys/types.h>

#include "lib/base/error.h"

/* All zeroes is a lock that is not held. */
struct lock {
	char *path;
	int fd;
};

/* Takes over a stale lock, saying so on stderr. */
bool lock_take(struct lock *lock, const char *directory, struct error *err);
void lock_release(struct lock *lock);
/* False once the file has been removed or replaced. */
bool lock_is_intact(const struct lock *lock);

/*
 * Removes a stale lock, saying so on stderr. Returns the pid of a live one's holder, -1 if that is
 * in another PID namespace, or 0.
 */
pid_t lock_clear_stale(const char *directory);
