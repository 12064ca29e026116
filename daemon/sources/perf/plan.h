/* Decides how to sample: the options and what this kernel allows, turned into attributes. */
#pragma once

#include "daemon/sources/source.h"

struct sampling_plan {
	const struct live_options *options;
	/*
	 * Events follow tasks, not CPUs. That needs no privilege, but each new task starts a period
	 * afresh, so one that lives less than a period is never sampled.
	 */
	bool per_task;
	bool filtered_in_kernel;       /* events are on CPUs, and a BPF program picks the targets */
	bool build_ids, counts_losses; /* what the kernel offers */
	uint32_t stack_copy;           /* how many bytes of stack each sample copies; 0 for none */
	size_t ring_size, least_ring_size;
};

void plan_make(struct sampling_plan *plan, const struct live_options *options, size_t cpu_count);

/* Without privilege WALL_CLOCK takes no samples, and descriptors for each thread are scarce. */
static inline bool plan_opens_event(const struct sampling_plan *plan, uint32_t event)
{
	return !plan->per_task || plan->options->wait_filter ||
	       !live_is_wall_clock(plan->options, event);
}

/* The event that owns a CPU's ring. Unless events follow tasks, it also reports on processes. */
struct perf_event_attr plan_ring_attr(const struct sampling_plan *plan);
/* The event through which a BPF program writes captures to a ring. */
struct perf_event_attr plan_capture_attr(const struct sampling_plan *plan);
/* `first` marks a task's first event on the CPU, which then reports on its process. */
struct perf_event_attr plan_event_attr(const struct sampling_plan *plan, uint32_t event,
				       const struct perf_event_attr *encoding, bool first);
