/* Files and descriptors. Every descriptor is close-on-exec. */
#pragma once

#include <stdint.h>
#include <sys/stat.h>

#include "lib/base/buffer.h"
#include "lib/base/error.h"

/* A descriptor may be held only to be closed, which clang would call an unused variable. */
#define AUTO_CLOSE __attribute__((cleanup(file_close), unused))

/* Closes *fd unless it is negative, and sets it to -1. Keeps errno. */
void file_close(int *fd);
/* Hands a scope-bound descriptor over to a new owner. */
int file_take(int *fd);
/*
 * Fills any closed standard stream, so that no file takes its number and receives messages. A
 * program that is executed later finds it closed again.
 */
void file_reserve_streams(void);

struct file_route {
	char text[32];
};

/* A name for the very file that is open, whatever has become of its own. */
struct file_route file_route(int fd);

/* Opens for reading, or returns -1. A FIFO or device in the file's place is never opened. */
int file_open_regular(int directory, const char *path, struct error *err);
/* The same for what an O_PATH descriptor refers to; `path` is for messages. */
int file_reopen_regular(int handle, const char *path, struct error *err);
/*
 * Opens to read and write, unless it is a special file or a link of either kind. New ones are 0600.
 */
int file_open_plain(const char *path, int flags, struct error *err);

/* Both append to `out`, and fail on more than `limit` bytes. */
bool file_read_all(int fd, size_t limit, struct buffer *out, struct error *err);
bool file_read(const char *path, size_t limit, struct buffer *out, struct error *err);
/* The first line of a small file, as in procfs and sysfs, for the caller to free; or NULL. */
char *file_read_line(const char *path);
/* The integer in such a file, or `fallback`. */
int64_t file_read_integer(const char *path, int64_t fallback);

bool file_write_all(int fd, const void *bytes, size_t size, struct error *err);
/* As mkdir -p. */
bool file_make_directories(const char *path, mode_t mode, struct error *err);
/* Whether both paths lead to one existing file. */
bool file_is_same(const char *a, const char *b);
bool file_status_is_same(const struct stat *a, const struct stat *b);
