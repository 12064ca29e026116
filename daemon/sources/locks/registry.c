#include "daemon/sources/locks/registry.h"

#include "lib/base/hash.h"
#include "lib/store/lock_properties.h"

enum {
	/* Objects come and go without end, so only so many get an id: contended ones first. */
	MOST_QUIET_LOCKS = 16384,
	MOST_LOCKS = 131072,
	/* Once room is short, a lock that stays away for this many harvests is taken to be gone. */
	LONGEST_ABSENCE = 600,
	PAGE_OFFSET_MASK = 0xfff,
	ID_STEP = 2 * LOCK_ID_UPPER_HALF,
};

struct known_lock {
	struct lock_place {
		uint64_t address;
		uint64_t pid; /* 0 for the kernel's locks */
	} key;
	struct lock_identity identity;
	uint64_t layout;    /* of what lay at the address when it was named */
	uint32_t last_seen; /* the number of the last harvest that met it */
};

void lock_registry_init(struct lock_registry *registry)
{
	/* A start that differs from run to run keeps ids apart when sessions are added up. */
	*registry = (struct lock_registry){ .locks = TABLE_OF(struct known_lock),
					    .last_id = hash_bytes("lock", 4) * ID_STEP };
}

void lock_registry_free(struct lock_registry *registry)
{
	table_free(&registry->locks);
	pool_free(&registry->names);
}

void lock_registry_begin_harvest(struct lock_registry *registry)
{
	registry->harvests++;
	if (registry->locks.count < MOST_QUIET_LOCKS)
		return;
	for (uint32_t i = registry->locks.count; i--;) {
		const struct known_lock lock = *(struct known_lock *)table_at(&registry->locks, i);

		if (registry->harvests - lock.last_seen > LONGEST_ABSENCE)
			table_remove(&registry->locks, &lock.key);
	}
}

static uint32_t new_id(struct lock_registry *registry, struct lock_place place)
{
	const struct lock_place beside = { place.address ^ LOCK_ID_UPPER_HALF, place.pid };
	const struct known_lock *other_half = table_find(&registry->locks, &beside);

	if (other_half && !*other_half->identity.name)
		return other_half->identity.id ^ LOCK_ID_UPPER_HALF;
	do
		registry->last_id += ID_STEP;
	while (registry->last_id == LOCK_ID_OTHERS);
	return registry->last_id | (place.address & LOCK_ID_UPPER_HALF);
}

struct lock_identity lock_registry_identify(struct lock_registry *registry,
					    struct collector *collector,
					    const struct process *program,
					    const struct lock_entry *entry)
{
	const struct lock_key *key = &entry->key;
	const bool user = key->flags & LOCK_FLAG_FUTEX;
	struct known_lock lock = { .key = { key->address, user ? key->pid : 0 } };
	struct known_lock *known = table_find(&registry->locks, &lock.key);

	lock.last_seen = registry->harvests;
	lock.layout = user ? collector_user_layout(collector, program, key->address)
			   : collector_kernel_layout(collector);
	if (known && known->layout == lock.layout) {
		known->last_seen = registry->harvests;
		return known->identity;
	}
	const char *name = user ? collector_user_variable(collector, program, key->address)
				: collector_kernel_variable(collector, key->address);
	const bool stays_unnamed = known && !name && !*known->identity.name;
	const bool has_room =
		known ||
		registry->locks.count < (entry->totals.contentions ? MOST_LOCKS : MOST_QUIET_LOCKS);

	lock.identity.name = pool_intern(&registry->names, name ? name : "");
	/*
	 * A global lock's id is its offset in its page. That tells apart globals of one name, and
	 * is not changed by address randomization.
	 */
	lock.identity.id = name            ? lock.key.address & PAGE_OFFSET_MASK
			   : stays_unnamed ? known->identity.id
			   : has_room      ? new_id(registry, lock.key)
					   : LOCK_ID_OTHERS;
	if (has_room)
		*(struct known_lock *)table_upsert(&registry->locks, &lock.key, NULL) = lock;
	return lock.identity;
}
