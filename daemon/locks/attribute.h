/* From the kernel's addresses and stack hashes to the locks, names and frames of a slice. */
#pragma once

#include "daemon/locks/instruments.h"
#include "daemon/probe.h"

/* The locks met so far. An id is never given out twice. */
struct lock_registry {
	struct table locks;
	struct pool names;
	uint32_t last_id, harvests;
};

void lock_registry_init(struct lock_registry *registry);
void lock_registry_free(struct lock_registry *registry);

/* Moves the kernel's totals into the collector's slice. */
void attribute_locks(struct lock_registry *registry, struct instruments *instruments,
		     bool with_acquisitions, struct collector *collector);
