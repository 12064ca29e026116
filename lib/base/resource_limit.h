/* This process's resource limits. */
#pragma once

#include <sys/resource.h>

/* Raises a soft RLIMIT_ to the hard one. Children inherit it. */
static inline void resource_limit_raise(int resource)
{
	struct rlimit limit;

	if (getrlimit(resource, &limit))
		return;
	limit.rlim_cur = limit.rlim_max;
	setrlimit(resource, &limit);
}
