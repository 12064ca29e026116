/*
 * The source that gathers the counters of programs that use libpc. It also keeps the running totals
 * of all paths, wherever they were measured, and publishes them in DIR/perf/.
 */
#pragma once

#include "daemon/sources/libpc/running_totals.h"

extern const struct source_type libpc_source;

/* For a source further down the table that measures paths too. */
struct running_totals *libpc_running_totals(const struct source_host *host);
