/* The source that measures the paths of --path, in the kernel. */
#pragma once

#include "daemon/sources/source.h"

/* Whether the specification is well formed, and this build can measure it. */
bool paths_check(const char *text, struct error *err);

/*
 * Opening fails, naming the path, if one does not exist. Starting fails if the kernel refuses one.
 */
extern const struct source_type paths_source;
