/* What a session may hold. Writers stay within these, and readers refuse a file that does not. */
#pragma once

#include <stdint.h>

enum {
	SESSION_MOST_DEPTH = 4096,      /* callers above a leaf */
	SESSION_MOST_EVENTS = 4096,     /* in a run */
	SESSION_MOST_PROPERTIES = 4096, /* in a run */
	SESSION_LONGEST_TEXT = 4096,    /* of a task's name or command line */
	SESSION_LAST_IMAGE_KIND = 6,    /* of enum image_kind: a source file of interpreted code */
	SESSION_MOST_CPUS = 65536,
	SESSION_MOST_SEGMENTS = 4096, /* in an image */
	SESSION_MOST_ENTRIES =
		1 << 26,              /* counts, moments, frames, tasks and locks in one reading */
	SESSION_MOST_PATHS = 1 << 19, /* in one reading: each takes 2 KB */
	SESSION_MOST_BYTES = 1 << 28, /* in one value, packed or unpacked */
	SESSION_MOST_EXPANSION = 32,  /* of a packed value */
};

/* Times lie between the Unix epoch and this, so that their sums and differences cannot overflow. */
#define SESSION_LATEST_TIME ((INT64_C(1) << 62) - 1)

static inline int64_t session_clamp_time(int64_t time)
{
	if (time < 0)
		return 0;
	return time < SESSION_LATEST_TIME ? time : SESSION_LATEST_TIME;
}
