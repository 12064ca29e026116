/* The probe that measures the paths of --path, in the kernel. */
#pragma once

#include "daemon/sources/libpc/board.h"

/* Whether the specification is well formed, and this build can measure it. */
bool paths_check(const char *text, struct error *err);
/* Fails, naming the path, if one does not exist. Its start fails if the kernel refuses one. */
struct probe *paths_open(const struct live_options *options, struct board *board,
			 struct error *err);
