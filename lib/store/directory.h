/* A session directory: DIR/samples/NAME.db. Returned strings are the caller's to free. */
#pragma once

#include "lib/store/writer.h"

#define SESSION_SUFFIX ".db"
#define SESSION_CURRENT "current"
#define SESSION_PREVIOUS "previous"
#define SESSION_LOCAL_DIRECTORY "pcprof_data"
#define SESSION_ACL_ATTRIBUTE "system.posix_acl_access"

/* $PCPROF_DIR, else /var/lib/pcprof. */
const char *session_home(void);
char *session_path(const char *directory, const char *name);
/* The path without SESSION_SUFFIX, if it ends in that. */
char *session_stem(const char *path);

/* The user who ran sudo is the reader; there is no group and no size limit. */
struct session_options session_default_options(void);

/* Creates DIR/samples so that the readers in `options` can reach its files. */
bool session_directory_create(const char *directory, const struct session_options *options,
			      struct error *err);
/*
 * The same, but what sudo creates in a directory of its user's becomes that user's, to record into
 * again and to remove.
 */
bool session_directory_create_personal(const char *directory, const struct session_options *options,
				       struct error *err);
/* Gives another file or directory, such as the log, the access that a session has. */
bool session_grant_access(int fd, const struct session_options *options, struct error *err);
/* Gives one open file the owner and access of another. */
bool session_copy_access(int from, int to, struct error *err);
