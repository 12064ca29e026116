/* A perf.data in a specification. pcimport makes a temporary session of it. */
#pragma once

#include "report/profile/profile.h"

/* Whether it is a recording by perf: a file, or the directory that --threads writes. */
bool perf_file_is(const char *path);
/* The session's path, or NULL. Each file is imported once in the life of the process. */
const char *perf_file_session(struct profile *profile, const char *path, struct error *err);
