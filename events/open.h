/* perf_event_open, and what to tell the user when it refuses. */
#pragma once

#include <linux/perf_event.h>
#include <stdint.h>
#include <sys/resource.h>

#include "lib/base/error.h"

/* The close-on-exec descriptor, or -1 with errno set. */
int event_open(const struct perf_event_attr *attr, int32_t pid, int32_t cpu, uint64_t flags);

/*
 * Explains the errno `code` from opening the named event for `pid` (-1: CPU-wide), with the sysctl
 * or limit at fault, its value and the remedy. Returns false.
 */
bool event_explain_refusal(int code, const char *name, int32_t pid, struct error *err);

/* What decides whether this process may open an event. */
struct event_access {
	int32_t paranoid;    /* kernel.perf_event_paranoid */
	bool admin, perfmon; /* CAP_SYS_ADMIN and CAP_PERFMON */
};

struct event_access event_access(void);
/* Why `pid` (0: this process) was refused, and the remedy. Returns false. */
bool event_explain_denial(struct event_access access, int32_t pid, struct error *err);
/* Why kernel code was refused, and the remedy. Returns false. */
bool event_explain_user_only(struct event_access access, struct error *err);
