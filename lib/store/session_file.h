/* Opening and closing a session's file. */
#pragma once

#include "lib/store/database.h"
#include "lib/store/writer.h"

/* Read-only, in a transaction, with bounded work. `live_run` gets the id being written, or 0. */
struct database *session_file_read(const char *path, int64_t *live_run, struct error *err);
/* Creates the file if need be, and holds the writer's lock. */
struct database *session_file_write(const char *path, const struct session_options *options,
				    bool *created, struct error *err);
/*
 * Call it before writing. The error's code is EBUSY if the session is closed and a reader is in a
 * transaction, which is waited for a moment if `patient`.
 */
bool session_file_start_log(struct database *db, bool patient, struct error *err);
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
