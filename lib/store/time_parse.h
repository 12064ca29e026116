/* The bounds of a query, as people write them. Times are Unix nanoseconds. */
#pragma once

#include "lib/store/reader.h"

/* 5m (before `now`), +30s (after the session's start), 03:10 (the latest such), or ISO 8601. */
bool time_parse(const char *text, int64_t now, struct session_time *time, struct error *err);
/* Refuses a range that runs backwards. At 03:20, since:03:00 until:03:30 ends in the future. */
bool time_order_range(struct session_time since, struct session_time *until, struct error *err);
