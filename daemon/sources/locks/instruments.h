/* The lock programs in the kernel, and their tables. */
#pragma once

#include "daemon/sources/bpf/targets.h"
#include "daemon/sources/locks/tables.h"

struct instruments {
	struct programs targets, contention, futexes, acquisitions;
	struct lock_control control;
	bool set_aside;    /* the table of totals that is not being filled is still to be drained */
	uint32_t capacity; /* of each table of totals */
};

struct lock_entry {
	struct lock_key key;
	struct lock_totals totals;
};

/* Loads the programs for kernel contention. `instruments` is for instruments_close either way. */
bool instruments_open(struct instruments *instruments, const struct live_options *options,
		      struct error *err);
void instruments_close(struct instruments *instruments);

bool instruments_set_sampling(struct instruments *instruments, struct lock_sampling sampling,
			      struct error *err);
/* Begin with contention. The others may fail on their own, and load on first use. */
bool instruments_watch_contention(struct instruments *instruments, struct error *err);
bool instruments_watch_futexes(struct instruments *instruments, struct error *err);
bool instruments_watch_acquisitions(struct instruments *instruments, struct error *err);
void instruments_detach(struct instruments *instruments);

/* What is tallied from now on is left for the drain after the next. */
void instruments_set_aside(struct instruments *instruments);
/* Hands over, and forgets, what was set aside, or else everything that has been tallied. */
void instruments_drain(struct instruments *instruments,
		       void (*take)(void *context, const struct lock_entry *entry), void *context);
/* Events that found a table full, since the start. */
uint64_t instruments_lost(const struct instruments *instruments);
/* Both fail if newer stacks have pushed it out. */
bool instruments_kernel_stack(const struct instruments *instruments, uint64_t hash,
			      struct kernel_stack *stack);
bool instruments_user_stack(const struct instruments *instruments, uint64_t hash,
			    struct user_stack *stack);
