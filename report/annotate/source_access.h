/*
 * Which source files a report may show. Debug information, or an interpreted program, can name any
 * file, and reports get passed on. So what another user's program names is shown only if it is no
 * secret from that user. The reporting user's own binaries and sessions may have been downloaded,
 * which nothing shows, so their word is taken only for files that look like source.
 */
#pragma once

#include <sys/types.h>

#include "report/profile/profile.h"

#define SOURCE_NO_USER ((uid_t)-1)

/* On whose word a file is taken to be source. */
struct source_namer {
	bool is_trusted; /* it is the reporting user, or root */
	uid_t user;      /* otherwise who, or SOURCE_NO_USER if that is not known */
};

/* The owner of the image's binary or, for an interpreted language, the user who ran the program. */
struct source_namer source_namer_of(struct profile *profile, uint32_t image);
/* `fd` was opened at `path`. Whatever lies in one of `directories` may be shown. */
bool source_may_show(int fd, const char *path, struct source_namer namer,
		     const text_list *directories);
