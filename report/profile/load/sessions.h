/* Which session files a specification means. */
#pragma once

#include "report/profile/profile.h"

/* The session directory inside an archive. */
#define ARCHIVE_HOME "var/lib/pcprof"

/* A session file's name without its directory and suffix, for the caller to free. */
char *sessions_name_of(const char *path);

/* Fills in the profile's `session_paths`. */
bool sessions_find(struct profile *profile, struct error *err);
/* Whether `path` is one of them, under any name. */
bool sessions_include(const struct profile *profile, const char *path);

/* Appends the path of every session in the directories that a report would look in. */
void sessions_list_all(const struct settings *settings, text_list *paths);
