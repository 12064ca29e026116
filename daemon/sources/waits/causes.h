/* What a thread waits in, and which state that makes it. */
#pragma once

#include "daemon/collector/kept_stack.h"
#include "daemon/sources/waits/snapshot.h"

/* What is known of the call apart from its stack. */
struct blocking_call {
	int64_t number; /* NO_SYSTEM_CALL if it is in none, or the kernel's frames are to tell */
	bool joins;     /* if it is a futex wait, it is for the end of a thread */
};

/*
 * Keeps the stack that has been begun, which is of a wait. It then ends in what the thread waits
 * in: the scheduler's own frames go, and without kernel frames the system call's name is added.
 */
struct kept_stack *cause_keep(struct kept_stacks *stacks, struct blocking_call call);
/* Whether a wait's stack reaches further than the one that has been begun to replace it. */
bool cause_reaches_further(const struct kept_stacks *stacks, const struct kept_stack *stack);
/* For waits that were over before their stack could be read. `near` may be NULL. */
struct kept_stack *cause_unseen(struct kept_stacks *stacks, const struct kept_stack *near);
/* For a stack from one of those two. */
enum task_state cause_state(const struct kept_stack *stack);
