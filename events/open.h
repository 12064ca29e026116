/* perf_event_open, and what to tell the user when it refuses. */
#pragma once

#include <linux/perf_event.h>
#include <stdint.h>

#include "lib/base/error.h"

/* The close-on-exec descriptor, or -1 with errno set. */
int event_open(const struct perf_event_attr *attr, int32_t pid, int32_t cpu, uint64_t flags);

/*
 * Explains the errno `code` from opening the named event for `pid` (-1: CPU-wide), with the sysctl
 * or limit at fault, its value and the remedy. Returns false.
 */
bool event_explain_refusal(int code, const char *name, int32_t pid, struct error *err);
