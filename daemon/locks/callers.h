/* From the stack that a lock program kept to frames of the collector's slice. */
#pragma once

#include "daemon/locks/instruments.h"
#include "daemon/probe.h"

/* The innermost frame; one in an unknown image if the stack is gone. */
struct tally_frame callers_find(const struct instruments *instruments, struct collector *collector,
				const struct lock_key *key);
