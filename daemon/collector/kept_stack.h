/* Stacks that outlive the slice in which they were taken, as that of a long wait must. */
#pragma once

#include "daemon/collector/collector.h"
#include "daemon/process/binary.h"

struct kept_stack {
	uint32_t references;
	uint32_t note; /* free for the stack's holder to use; 0 at first */
	bool whole;
	uint64_t slice;          /* the last slice that the stack was added to */
	struct tally_frame leaf; /* its innermost frame, as that slice numbers it */
	uint32_t depth;
	struct place frames[]; /* innermost first */
};

/* Equal stacks are kept once. */
struct kept_stacks {
	struct collector *collector;
	struct table by_hash;
	VECTOR(struct place) frames; /* of the stack that is being made */
	bool whole;
	struct binary *labels;
	struct tally names; /* the symbols that the sandbox has been asked for */
	struct table asked;
};

void kept_stacks_init(struct kept_stacks *stacks);
void kept_stacks_free(struct kept_stacks *stacks);
/* Frees the stacks that have no reference. The others stay where they are. */
void kept_stacks_sweep(struct kept_stacks *stacks);

/* Each begins a stack: with one of the present slice, or with a kept one, which may be NULL. */
void kept_stacks_begin(struct kept_stacks *stacks, struct tally_frame leaf);
void kept_stacks_begin_with(struct kept_stacks *stacks, const struct kept_stack *stack);
/* Replaces the innermost frame with a chain of the kernel's, which is innermost first. */
void kept_stacks_add_kernel(struct kept_stacks *stacks, const uint64_t *chain, uint32_t depth);
/* Adds an innermost frame that is only a name. A number must always go with the same name. */
void kept_stacks_add_label(struct kept_stacks *stacks, uint32_t number, const char *name);
/* Returns the stack that was begun, without adding a reference. */
struct kept_stack *kept_stacks_end(struct kept_stacks *stacks);

/* The leaf of the stack in the present slice. NULL stands for time that has no stack. */
struct tally_frame kept_stack_enter(struct kept_stacks *stacks, struct kept_stack *stack);
/* The symbol of a frame, or "". This may wait for the sandbox. It lasts until the next sweep. */
const char *kept_stack_symbol(struct kept_stacks *stacks, const struct place *frame);

/* Makes `*holder` refer to `stack`. Either stack may be NULL. */
static inline void kept_stack_set(struct kept_stack **holder, struct kept_stack *stack)
{
	if (stack)
		stack->references++;
	if (*holder)
		(*holder)->references--;
	*holder = stack;
}
