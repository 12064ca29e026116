/* What kind of lock a wait was for, and whose code asked for it. */
#pragma once

#include "report/profile/profile.h"

struct lock_kind {
	const char *name;
	bool spins; /* the whole wait burns CPU time */
	bool user;
	bool idle;            /* waiting on it is mostly waiting for work */
	uint32_t futexes_end; /* glibc's futexes lie within this many bytes of its start */
};

struct lock_use {
	const struct lock_kind *kind;
	struct tally_frame site; /* past the lock functions' own frames */
	bool two_futexes;        /* it waits on both halves of a 64-bit word, which are one lock */
};

struct lock_use lock_use_of(struct profile *profile, const struct tally_lock *lock);
const struct lock_kind *lock_kind_of(enum lock_type type);
/* Appends the name of every kind, in brackets. */
void lock_kinds_list(text_list *names);
