/* From the kernel's addresses and stack hashes to the locks, names and frames of a slice. */
#pragma once

#include "daemon/sources/locks/registry.h"

/* Moves the kernel's totals into the collector's slice. */
void attribute_locks(struct lock_registry *registry, struct instruments *instruments,
		     bool with_acquisitions, struct collector *collector);
