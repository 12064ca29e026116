/* DIR/perf/all, DIR/perf/N and DIR/perf/reset, served by a thread of their own. */
#pragma once

#include "daemon/sources/libpc/running_totals.h"

struct path_files;

struct path_files *path_files_open(struct source_host *host, struct running_totals *totals,
				   struct error *err);
/* Removes the files. Accepts NULL. */
void path_files_close(struct path_files *files);
