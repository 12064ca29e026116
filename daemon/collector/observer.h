/*
 * An observer is a source that sees all records of the other sources, in time order, as they enter
 * the collector. The source of waits uses this to account for each thread's time.
 */
#pragma once

#include "daemon/collector/collector.h"
#include "daemon/runtimes/stack_timing.h"

struct observer {
	/* Called before the collector handles a record. It may pass records of its own first. */
	void (*see_record)(struct observer *observer, const struct record *record);
	/* For a sample that came without a call chain: one that was taken with it, or nothing. */
	struct cursor (*find_chain)(struct observer *observer, const struct record *record);
	/*
	 * Called once a sample has its place and stack, but no task. If it returns true, the
	 * collector does not count the sample.
	 */
	bool (*take_sample)(struct observer *observer, const struct record *record,
			    const struct tally_count_key *key);
};

/* There is one observer at most. NULL removes it. */
void collector_observe(struct collector *collector, struct observer *observer);

/* Of the sample that take_sample has. */
struct stack_timing collector_stack_timing(const struct collector *collector);
/* Counts a stretch of a thread's time. `who` has its ids, state and waker; `key` lacks the task. */
void collector_add_time(struct collector *collector, struct tally_task who,
			struct tally_count_key key, struct tally_moment when);
/* Where a function of the running kernel starts, or 0. This is slow. */
uint64_t collector_kernel_address(struct collector *collector, const char *name);
