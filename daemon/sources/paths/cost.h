/* Measuring what a kind of probe costs, by putting it on an empty path of the collector's own. */
#pragma once

#include "daemon/sources/paths/attachment.h"

/*
 * How many nanoseconds the probes add to each pass; 0 if that could not be measured. What the
 * empty path reads goes to the tables, as the totals of `path`.
 */
uint64_t cost_measure(const struct path_tables *tables, struct route_finder *finder,
		      enum path_source source, uint32_t path);
