/* What a lock goes by in a session, which never holds its address. */
#pragma once

#include "daemon/sources/locks/instruments.h"
#include "daemon/sources/source.h"

struct lock_identity {
	const char *name; /* "" unless it is a global; lasts as long as the registry */
	uint32_t id;
};

/* The locks met so far. An id is never given out twice. */
struct lock_registry {
	struct table locks;
	struct pool names;
	uint32_t last_id, harvests;
};

void lock_registry_init(struct lock_registry *registry);
void lock_registry_free(struct lock_registry *registry);

/* Forgets the locks that have long been absent, if room is short. */
void lock_registry_begin_harvest(struct lock_registry *registry);
/* `program` is that of a futex. */
struct lock_identity lock_registry_identify(struct lock_registry *registry,
					    struct collector *collector,
					    const struct process *program,
					    const struct lock_entry *entry);
