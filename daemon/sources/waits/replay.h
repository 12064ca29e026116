/* Hands the collector the stacks that no perf event took, as samples like any other. */
#pragma once

#include "daemon/sources/source.h"
#include "daemon/sources/waits/snapshot.h"
#include "daemon/sources/waits/wake_up.h"

/* The addresses of kernel functions, which procfs gives only by name. */
struct kernel_functions {
	struct pool names;
	struct table addresses;
};

void kernel_functions_init(struct kernel_functions *functions);
void kernel_functions_free(struct kernel_functions *functions);

/* The sample is of WALL_CLOCK. */
void replay_snapshot(struct collector *collector, struct kernel_functions *functions,
		     struct snapshot *snapshot);
void replay_waker(struct collector *collector, uint32_t event, const struct traced_wake_up *traced);
