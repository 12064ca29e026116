/* Finding a control group as the user names it. */
#pragma once

#include "lib/base/error.h"

/* `name` is its directory, or its path within the hierarchy. Returns a descriptor or -1. */
int cgroup_open(const char *name, struct error *err);
/* For when the kernel will not sample it. Returns false. */
bool cgroup_explain_refusal(const char *name, struct error *err);
