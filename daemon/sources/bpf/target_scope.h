/* What the collector tells BPF programs about its targets. Both sides include this. */
#pragma once

#include <linux/types.h>

enum target_filter {
	TARGET_EVERYONE,
	TARGET_LISTED,
	TARGET_CGROUP,
};

struct target_scope {
	__u32 filter;
	__u32 pid_namespace; /* the inode of the collector's; 0 if that is the first one */
	__u64 missed;        /* children that found the list full */
};
