/* The names that perf gives to events, for recordings that have lost theirs. */
#pragma once

#include <linux/perf_event.h>

/* The caller frees the result. */
char *event_name_from_attr(const struct perf_event_attr *attr);
