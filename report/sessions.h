/* Which session files a specification means. */
#pragma once

#include "report/profile.h"

/* Fills in the profile's `session_paths`. */
bool sessions_find(struct profile *profile, struct error *err);
/* Whether `path` is one of them, under any name. */
bool sessions_include(const struct profile *profile, const char *path);
