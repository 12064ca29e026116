/* The probe that gathers the counters of programs that use libpc. */
#pragma once

#include "daemon/sources/libpc/board.h"

struct probe *counters_open(const struct live_options *options, struct board *board);
