/* From the stack that a lock program kept to frames of the collector's slice. */
#pragma once

#include "daemon/sources/locks/instruments.h"
#include "daemon/sources/source.h"

struct lock_site {
	struct tally_frame frame; /* the innermost; in an unknown image if the stack is gone */
	struct process *program;  /* whose stack it is; NULL if that is unknown, or the kernel's */
};

struct lock_site callers_find(const struct instruments *instruments, struct collector *collector,
			      const struct lock_key *key);
