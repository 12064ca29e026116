/* Opening and closing a session's file. */
#pragma once

#include "lib/store/file/database.h"
#include "lib/store/writer.h"

/* A session as it was at one moment. */
struct snapshot {
	struct database *db;
	/*
	 * The id of the run that was being written just before that moment, and just after; or 0.
	 */
	int64_t live_runs[2];
};

/* Opens it read-only, in a transaction, with bounded work. The caller closes the database. */
bool session_file_read(const char *path, struct snapshot *snapshot, struct error *err);
/*
 * Renames a finished draft, which is open as `fd`, over `path`, and removes the side files of the
 * file that had the name. `fd` then holds the writer's lock.
 */
bool session_file_publish(int fd, const char *draft, const char *path, bool replace,
			  struct error *err);
/* Creates an empty session, and returns it with the writer's lock, or -1. */
int session_file_create(const char *path, bool replace, const struct session_options *options,
			struct error *err);
/* Creates the file if need be, and holds the writer's lock. */
struct database *session_file_write(const char *path, const struct session_options *options,
				    bool *created, struct error *err);
/*
 * Call it before writing. The error's code is EBUSY if the session is closed and a reader is in a
 * transaction that does not end within a moment.
 */
bool session_file_start_log(struct database *db, struct error *err);
/* Opens an existing file with the writer's lock, following no link. Returns -1 on failure. */
int session_file_lock(const char *path, struct error *err);
/* Takes over a descriptor from session_file_lock, or -1. */
struct database *session_file_connect(const char *path, int fd) NEVER_NULL;

/* Tells readers which run is being written, for as long as this process has the file open. */
void session_file_mark_live(struct database *db, int64_t run);
/* Fails, with the code ENOENT, once the path no longer leads to the open file. */
bool session_file_is_in_place(const struct database *db, struct error *err);
/* The bytes in the file and its side files. */
uint64_t session_file_size(const struct database *db);
/* Copies the log into the file and empties it. False if a reader or a full disk is in the way. */
bool session_file_empty_log(struct database *db);
/* Leaves a single file. False if a reader or a full disk is in the way, which loses nothing. */
bool session_file_fold(struct database *db);
/* Fails if the file's directory is a "samples" that someone has replaced by a link. */
bool session_file_check_parent(const char *path, struct error *err);
