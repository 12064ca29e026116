/* Points in time as people read them. Times are Unix nanoseconds. */
#pragma once

#include "lib/store/time_parse.h"

#define TIME_IN_FULL "%Y-%m-%dT%H:%M:%S%z"

struct time_text {
	char text[48];
};

/* Local time, as strftime. */
struct time_text time_text(int64_t time, const char *format);
/* Local time to the millisecond, between two formats. */
struct time_text exact_time_text(int64_t time, const char *format, const char *zone_format);
/* "+1.250s", as since: and until: take it. */
struct time_text offset_text(int64_t offset);
/* As duration_text, but exact below a minute: "10ms", "1.25s". */
struct time_text step_text(int64_t duration);
/* "0.25s", "42s", "5m30s", "3h20m", "2d4h". */
struct time_text duration_text(int64_t duration);
