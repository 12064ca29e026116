/* Fetching files from debuginfod servers. Private to lib/image. */
#pragma once

#include "lib/image/locate.h"

enum download_kind {
	DOWNLOAD_DEBUG_FILE,
	DOWNLOAD_EXECUTABLE
};

/*
 * The path of the cached copy, for the caller to free, or NULL. Tells the user what it is waiting
 * for. After one failure other than "not found", the servers are not asked again.
 */
char *image_download(struct image_search *search, const struct image_wanted *wanted,
		     enum download_kind kind);
