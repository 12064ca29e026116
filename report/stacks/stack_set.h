/* Stacks with values: what the folded, pprof and callgrind writers take, whatever was measured. */
#pragma once

#include "report/profile/profile.h"

struct stack_measure {
	const char *name;
	const char *unit; /* as pprof knows it: "count" or "nanoseconds" */
	double worth;     /* in a comparison, the amount that a value of 1 stands for */
};

struct weighted_stack {
	struct weighted_stack_key {
		struct tally_frame leaf;
		const char *label;    /* a frame beneath the leaf, such as a lock's name; or NULL */
		uint32_t application; /* an image */
		uint32_t task;
	} key;
};

struct stack_set {
	struct profile *profile;
	VECTOR(struct stack_measure) measures;
	struct table stacks;
	VECTOR(uint64_t) values;
};

/* Push the measures, whose strings must outlive the set, before adding any stack. */
void stack_set_init(struct stack_set *set, struct profile *profile);
void stack_set_free(struct stack_set *set);
/* Adds to what the stack already has. The label is copied. */
void stack_set_add(struct stack_set *set, struct weighted_stack_key key, size_t measure,
		   uint64_t value);

/* A function's name where there is no column for its image: "libz.so.1 (no symbols)". */
const char *stack_function_name(struct profile *profile, uint32_t function);

static inline const struct weighted_stack_key *stack_set_key(const struct stack_set *set,
							     uint32_t stack)
{
	return table_at(&set->stacks, stack);
}

/* One for each measure. */
static inline uint64_t *stack_set_values(const struct stack_set *set, uint32_t stack)
{
	return set->values.items + stack * set->measures.count;
}
