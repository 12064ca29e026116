/* Whether a process belongs to a cgroup, also just after it has exited. */
#pragma once

#include "daemon/collector/collector.h"

/* `cgroup` is its open directory. The cgroups below it count too. */
bool membership_in_cgroup(int cgroup, const struct collector *collector, uint32_t pid);
