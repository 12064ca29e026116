/* Finding the cgroup that the user named. */
#pragma once

#include "lib/base/error.h"

/* A descriptor for `cgroup`, a directory or a path below the cgroup mount; or -1. */
int cgroup_open(const char *cgroup, struct error *err);
