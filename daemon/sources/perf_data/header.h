/* The header of a perf.data file or pipe. */
#pragma once

#include "daemon/sources/perf_data/input.h"
#include "daemon/sources/perf_data/recording.h"

/* Fills in `recording`, and leaves `input` at the first record and ending after the last. */
bool header_read(struct input *input, struct recording *recording, struct error *err);
