/* What pcrecord and its addon for Node agree on. */
#pragma once

#include <inttypes.h>

/* Names the directory for the maps, which is there only while pcrecord runs. */
#define NODE_MAPS_VARIABLE "PCPROF_NODE_MAPS"
/* A format for that directory and a pid. */
#define NODE_MAP_PATH "%s/perf-%" PRIu32 ".map"
