#include "daemon/sources/locks/attribute.h"

#include "daemon/sources/locks/callers.h"
#include "lib/config/wait_names.h"

struct known_site {
	uint64_t key; /* the stack's hash */
	struct lock_site site;
};

struct attribution {
	struct lock_registry *registry;
	const struct instruments *instruments;
	struct collector *collector;
	bool with_acquisitions;
	struct table sites;
};

static enum lock_type type_of(uint32_t flags)
{
	if (flags & LOCK_FLAG_FUTEX)
		return flags & LOCK_FLAG_MUTEX       ? LOCK_USER_MUTEX
		       : flags & LOCK_FLAG_CONDITION ? LOCK_USER_CONDITION
						     : LOCK_USER_OTHER;
	if (flags & LOCK_FLAG_MUTEX)
		return LOCK_MUTEX;
	if (flags & LOCK_FLAG_RT)
		return LOCK_RT_MUTEX;
	if (flags & LOCK_FLAG_READ)
		return flags & LOCK_FLAG_SPIN ? LOCK_RWLOCK_READ : LOCK_RWSEM_READ;
	if (flags & LOCK_FLAG_WRITE)
		return flags & LOCK_FLAG_SPIN ? LOCK_RWLOCK_WRITE : LOCK_RWSEM_WRITE;
	return flags & LOCK_FLAG_SPIN ? LOCK_SPIN : LOCK_SEMAPHORE;
}

static struct lock_site find_site(struct attribution *attribution, const struct lock_key *key)
{
	bool added;
	struct known_site *known = table_upsert(&attribution->sites, &key->stack, &added);

	if (added)
		known->site = callers_find(attribution->instruments, attribution->collector, key);
	return known->site;
}

static void take_entry(void *context, const struct lock_entry *entry)
{
	struct attribution *attribution = context;
	const struct lock_totals *totals = &entry->totals;
	struct collector *collector = attribution->collector;
	const struct lock_site site = find_site(attribution, &entry->key);
	struct process *program =
		entry->key.flags & LOCK_FLAG_FUTEX
			? site.program
			: collector_program(collector, entry->key.pid, AT_PRESENT);
	const struct lock_identity lock =
		lock_registry_identify(attribution->registry, collector, site.program, entry);
	const struct tally_lock_key key = {
		.site = site.frame,
		.name = entry->key.flags & LOCK_FLAG_JOIN ? LOCK_NAME_THREAD_END : lock.name,
		.id = lock.id,
		.task = collector_named_task(collector, program, entry->key.pid, entry->key.thread,
					     TALLY_NONE),
		.type = type_of(entry->key.flags),
	};
	const bool acquired = attribution->with_acquisitions && key.type == LOCK_SPIN;
	const struct lock_figures figures = {
		.contentions_sampled = totals->contentions_sampled,
		.contentions = totals->contentions,
		.wait_ns = totals->wait_ns,
		.max_wait_ns = totals->max_wait_ns,
		.acquisitions_sampled = totals->acquisitions_sampled,
		.acquisitions = totals->acquisitions + (acquired ? totals->contentions : 0),
		.holds = totals->holds,
		.hold_ns = totals->hold_ns,
		.max_hold_ns = totals->max_hold_ns,
	};

	tally_add_lock(collector_slice(collector), key, &figures);
}

void attribute_locks(struct lock_registry *registry, struct instruments *instruments,
		     bool with_acquisitions, struct collector *collector)
{
	struct attribution attribution = { registry, instruments, collector, with_acquisitions,
					   TABLE_OF(struct known_site) };

	lock_registry_begin_harvest(registry);
	instruments_drain(instruments, take_entry, &attribution);
	table_free(&attribution.sites);
}
