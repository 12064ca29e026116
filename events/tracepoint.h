/* The kernel's tracepoints, as tracefs lists them. A full name is GROUP:NAME. */
#pragma once

#include "lib/base/error.h"
#include "lib/base/text.h"

#define TRACEPOINT_DESCRIPTION "Hits of a kernel tracepoint"

/* The tracepoint's directory, for the caller to free. NULL if it is missing or out of reach. */
char *tracepoint_directory(const char *sysfs, const char *group, const char *name,
			   struct error *err);
/* The number by which perf_event_open knows it. */
bool tracepoint_id(const char *sysfs, const char *group, const char *name, uint64_t *id,
		   struct error *err);
/* Appends every full name, in order. */
bool tracepoint_list(const char *sysfs, text_list *names, struct error *err);
