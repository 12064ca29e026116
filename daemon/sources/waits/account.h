/*
 * The account of one thread's time.
 *
 * Context switches say exactly how long the thread ran, was blocked and waited for a CPU. Stacks
 * are known only now and then, so each stretch of time is given the best one at hand:
 *
 * - Time on a CPU is owed until the next CPU sample, and goes to that.
 * - A wait goes to its own stack if that was taken. If not, it borrows that of a recent wait of
 *   about the same length. Among waits of one length, those with a stack are a fair sample, so
 *   a long wait and a short one that take turns each get their true share.
 * - Time between a wake-up and the CPU is `runnable`, and stays with the stack of the wait.
 *
 * Time is counted in whole ticks. Each state carries its remainder forward, so no total is off by
 * more than one. The remainders start at random, which makes brief threads add up rightly too.
 */
#pragma once

#include "daemon/collector/kept_stack.h"
#include "daemon/runtimes/stack_timing.h"
#include "daemon/sources/waits/wake_up.h"

enum {
	LENGTH_CLASSES = 14
};

/* What all accounts share. Times are monotonic. */
struct bookkeeping {
	struct kept_stacks stacks;
	int64_t unix_offset;
	uint32_t waker_event;
	bool kernel_samples_waits;
	/* CPU time beyond this that had no sample was spent in the kernel, unseen. */
	int64_t most_owed;
	bool samples_kernel;
	int64_t poll_gap; /* how much of a thread's waiting may pass between two snapshots */
	bool needs_stack; /* time without one is dropped, since --image cannot judge it */
	unsigned seed;
};

enum phase {
	PHASE_UNKNOWN, /* it has not been heard of since the recording began */
	PHASE_RUNNING,
	PHASE_BLOCKED, /* until it is on a CPU again */
	PHASE_PREEMPTED,
};

struct sighting {
	struct kept_stack *stack; /* or NULL */
	int64_t time;
};

struct account {
	uint32_t key; /* the tid */
	uint32_t pid, cpu;
	enum phase phase;
	int64_t began;  /* when the phase did */
	int64_t booked; /* time up to here is counted or owed */
	int64_t owed;
	uint32_t remainders[TASK_STATES];

	/* Of the present wait. */
	struct kept_stack *stack, *waker_stack;
	struct stack_timing timing; /* of `stack` */
	struct wake_up wake_up;     /* its time is 0 until there has been one */

	struct sighting work, last_wait;
	struct kept_stack *unseen; /* `work` with the label for an unseen wait; made when needed */
	struct example {
		struct sighting wait;
		struct kept_stack *waker_stack;
		uint32_t waker_tid;
		int64_t length;
	} examples[LENGTH_CLASSES];
	int64_t borrowed; /* how long it has waited since a wait last had its own stack */
	/* Waits that no earlier one can stand for, and that the next to be seen may explain. */
	int64_t deferred, longest_deferred;

	int64_t polled_since; /* its last need of the poller, or 0 if that does not watch it */
	int64_t eager_since; /* likewise for a snapshot at every look, and not only when it is still
			      */
	int64_t retaken_at;  /* when the poller was last asked to replace an early stack */
	bool is_unpicked;    /* the kernel took no stack of the present wait */
};

/* Each of these takes the time at which it happened. */
void account_open(struct account *account, struct bookkeeping *books, enum phase phase,
		  int64_t time);
void account_close(struct account *account, struct bookkeeping *books, int64_t time);
void account_switch_out(struct account *account, struct bookkeeping *books, bool preempted,
			int64_t time);
void account_switch_in(struct account *account, struct bookkeeping *books, int64_t time);
void account_note_work(struct account *account, struct bookkeeping *books, struct kept_stack *stack,
		       int64_t time);
/* Counts what is going on, up to the end of a slice. */
void account_catch_up(struct account *account, struct bookkeeping *books, int64_t time);

static inline bool account_is_waiting(const struct account *account)
{
	return account->phase == PHASE_BLOCKED || account->phase == PHASE_UNKNOWN;
}
