/* An archive: a tree that mirrors the paths of a profile's sessions, binaries and debug files. */
#pragma once

#include "report/profile/profile.h"

struct archive {
	const char *directory; /* NULL to list the files on stdout and copy nothing */
	struct profile *profile;
	struct pool added;  /* each file is listed or copied once */
	text_list sessions; /* their names in the archive */
	uint64_t bytes;
};

bool archive_add_sessions(struct archive *archive, struct error *err);
/*
 * An image that cannot be found draws a warning in the profile; only failure to write is an error.
 */
bool archive_add_images(struct archive *archive, struct error *err);
void archive_free(struct archive *archive);
