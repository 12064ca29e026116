/* The files that SQLite keeps beside a session: its log, the log's index, and a journal. */
#pragma once

#include "lib/store/writer.h"

/* Gives a session or a side file the access in `options`, unless it is another user's. */
bool plain_file_claim(int fd, const char *path, const struct session_options *options,
		      struct error *err);

/* Each takes the path of the session. */
bool side_files_have_log(const char *path);
/* Includes the session itself, which is open as `fd`. */
uint64_t side_files_total_size(const char *path, int fd);
/* Fails if any is not a regular file. */
bool side_files_check(const char *path, struct error *err);
/* Creates the log and its index, so that they have their access before SQLite uses them. */
bool side_files_prepare(const char *path, const struct session_options *options, struct error *err);
bool side_files_remove(const char *path, struct error *err);
/* Removes the session itself too. */
bool side_files_remove_all(const char *path, struct error *err);
