/* Making and opening files safely in directories that other users may be able to write. */
#pragma once

#include <sys/types.h>

#include "lib/base/error.h"

/* As mkdir -p, with directories that everyone may enter whatever the umask. */
bool public_directory_make(const char *path, struct error *err);

/*
 * Opens a private file to read and write, or returns -1. A link, a special file or another
 * user's file in its place is refused. With O_CREAT, `path` is created if missing.
 */
int private_file_open(const char *path, int flags, struct error *err);
/* Whether `path` still names the open file. */
bool path_still_names(const char *path, int fd);
