/* Keeping files in directories that other users may be able to write. */
#pragma once

#include <sys/types.h>

#include "lib/base/error.h"

/* As mkdir -p, with directories that everyone may enter whatever the umask. */
bool place_make_directory(const char *path, struct error *err);

/*
 * Opens a private file to read and write, or returns -1. A link, a special file or another
 * user's file in its place is refused. With O_CREAT, `path` is created if missing.
 */
int place_open_private(const char *path, int flags, struct error *err);
/* Whether `path` still names the open file. */
bool place_still_holds(const char *path, int fd);
