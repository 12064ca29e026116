/*
 * The copy of tracefs's event formats that perf stores. Old recordings name tracepoints only there.
 */
#pragma once

#include "lib/base/cursor.h"

/*
 * Calls `found` with each tracepoint's ID and its name, as in sched:sched_switch. Damage overruns
 * `data`.
 */
void tracing_data_read(struct cursor *data,
		       void (*found)(void *context, uint64_t id, const char *name), void *context);
