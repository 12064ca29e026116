/* Naming places, and keeping files in directories that other users may be able to write. */
#pragma once

#include <sys/types.h>

#include "lib/base/error.h"

/* The caller frees both. */
char *place_absolute(const char *path);
/* As realpath, but the end of the path need not exist. */
char *place_real_path(const char *path);

/* As mkdir -p, with directories that everyone may enter whatever the umask. */
bool place_make_directory(const char *path, struct error *err);

/*
 * Opens a file that only its owner may read, or returns -1. A link, a special file or another
 * user's file in its place is refused. With O_CREAT, `path` is created if missing.
 */
int place_open_private(const char *path, int flags, struct error *err);
/* Whether `path` still names the open file. */
bool place_still_holds(const char *path, int fd);

/*
 * Fills any closed standard stream, so that no file takes its number and receives messages. A
 * program that is executed later finds it closed again.
 */
void place_reserve_streams(void);
