/* The source of samples: perf events, and the rings through which their records come. */
#pragma once

#include "daemon/sources/source.h"

extern const struct source_type perf_source;
