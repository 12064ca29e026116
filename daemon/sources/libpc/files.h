/* DIR/perf/all, DIR/perf/N and DIR/perf/reset, served by a thread of their own. */
#pragma once

#include "daemon/sources/libpc/board.h"

struct path_files;

/* Brings the board up to the present. It is called on the files' thread. */
struct path_refresh {
	void (*call)(void *context);
	void *context;
};

struct path_files *path_files_open(const struct live_options *options, struct board *board,
				   struct path_refresh refresh, struct error *err);
/* Removes the files. Accepts NULL. */
void path_files_close(struct path_files *files);
