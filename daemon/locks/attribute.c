#include "daemon/locks/attribute.h"

#include <asm/perf_regs.h>
#include <fnmatch.h>

#include "lib/base/hash.h"
#include "lib/base/memory.h"
#include "lib/store/lock_properties.h"

enum {
	/* Objects come and go without end, so only so many locks get an id: contended ones first.
	 */
	MOST_QUIET_LOCKS = 16384,
	MOST_LOCKS = 131072,
	/* Once room is short, a lock that stays away for this many harvests is taken to be gone. */
	LONGEST_ABSENCE = 600,
	/* The tracing and locking functions lie within this many frames of the probe. */
	DEEPEST_LOCK_FUNCTION = 12,
	USER_STACK_DEPTH = 64,
	PAGE_OFFSET_MASK = 0xfff,
	ID_STEP = 2 * LOCK_ID_UPPER_HALF,
};

struct known_lock {
	struct lock_place {
		uint64_t address;
		uint64_t pid; /* 0 for the kernel's locks */
	} key;
	const char *name;
	uint32_t id;
	uint32_t last_seen; /* a harvest's number */
};

struct known_site {
	uint64_t key; /* the stack's hash */
	struct tally_frame frame;
};

struct attribution {
	struct lock_registry *registry;
	const struct instruments *instruments;
	struct collector *collector;
	bool with_acquisitions;
	struct table sites;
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

static uint32_t new_id(struct lock_registry *registry, struct lock_place place)
{
	const struct lock_place beside = { place.address ^ LOCK_ID_UPPER_HALF, place.pid };
	const struct known_lock *other_half = table_find(&registry->locks, &beside);

	if (other_half && !*other_half->name)
		return other_half->id ^ LOCK_ID_UPPER_HALF;
	do
		registry->last_id += ID_STEP;
	while (registry->last_id == LOCK_ID_OTHERS);
	return registry->last_id | (place.address & LOCK_ID_UPPER_HALF);
}

static struct known_lock identify(struct attribution *attribution, const struct lock_entry *entry)
{
	struct lock_registry *registry = attribution->registry;
	const struct lock_key *key = &entry->key;
	const bool user = key->flags & LOCK_FLAG_FUTEX;
	struct known_lock lock = { .key = { key->address, user ? key->pid : 0 } };
	struct known_lock *known = table_find(&registry->locks, &lock.key);

	lock.last_seen = registry->harvests;
	if (known) {
		known->last_seen = registry->harvests;
		return *known;
	}
	const char *name =
		user ? collector_user_variable(attribution->collector, key->pid, lock.key.address)
		     : collector_kernel_variable(attribution->collector, lock.key.address);
	const bool has_room =
		registry->locks.count < (entry->totals.contentions ? MOST_LOCKS : MOST_QUIET_LOCKS);

	lock.name = pool_intern(&registry->names, name ? name : "");
	/* A global's place in its page tells namesakes apart, and survives every randomization. */
	lock.id = name       ? lock.key.address & PAGE_OFFSET_MASK
		  : has_room ? new_id(registry, lock.key)
			     : LOCK_ID_OTHERS;
	if (has_room)
		*(struct known_lock *)table_upsert(&registry->locks, &lock.key, NULL) = lock;
	return lock;
}

static bool is_lock_function(const char *name)
{
	static const char *const patterns[] = {
		"*_lock_slowpath*",
		"_raw_*",
		"raw_spin_rq_lock*",
		"do_raw_*",
		"mutex_lock*",
		"__mutex_lock*",
		"*ww_mutex_lock*",
		"down",
		"down_*",
		"__down*",
		"___down*",
		"*percpu_down_*",
		"percpu_rwsem_wait*",
		"rwsem_down_*",
		"*rt_mutex_*lock*",
		"rt_*_lock*",
		"rtlock_*",
		"*rwbase_*",
	};

	for (size_t i = 0; name && i < COUNT_OF(patterns); i++)
		if (!fnmatch(patterns[i], name, 0))
			return true;
	return false;
}

static bool is_tracing_function(const char *name)
{
	return !name || strstr(name, "bpf_") || text_starts_with(name, "__traceiter_");
}

/* How many frames lie between the probe and the code that asked for the lock. */
static uint32_t count_own_frames(struct collector *collector, const uint64_t *frames,
				 uint32_t depth)
{
	uint32_t tracing = 0, locking = 0;

	for (uint32_t i = 0; i < depth && i < DEEPEST_LOCK_FUNCTION; i++) {
		const char *name = collector_kernel_function(collector, frames[i]);

		if (is_lock_function(name))
			locking = i + 1;
		else if (locking)
			break;
		else if (is_tracing_function(name) && tracing == i)
			tracing++;
	}
	return locking ? locking : tracing;
}

static struct tally_frame link_frames(struct collector *collector, uint32_t pid, enum cpu_mode mode,
				      const uint64_t *frames, uint32_t depth, bool whole)
{
	struct tally *slice = collector_slice(collector);
	uint32_t caller = whole ? TALLY_NONE : TALLY_TRUNCATED;

	if (!depth)
		return (struct tally_frame){
			.image = tally_add_image(slice, IMAGE_UNKNOWN, "[unknown]", ""),
			.caller = TALLY_TRUNCATED,
		};
	while (--depth)
		caller = tally_add_frame(
			slice, collector_frame(collector, pid, mode, frames[depth], caller));
	return collector_frame(collector, pid, mode, frames[0], caller);
}

static struct tally_frame find_kernel_site(struct attribution *attribution,
					   const struct lock_key *key)
{
	struct kernel_stack stack;
	uint64_t frames[KERNEL_STACK_DEPTH];
	uint32_t depth = 0;

	if (instruments_kernel_stack(attribution->instruments, key->stack, &stack))
		for (; depth < KERNEL_STACK_DEPTH && stack.frames[depth]; depth++)
			frames[depth] = stack.frames[depth] - 1;
	const uint32_t own = count_own_frames(attribution->collector, frames, depth);

	return link_frames(attribution->collector, key->pid, MODE_KERNEL, frames + own, depth - own,
			   depth < KERNEL_STACK_DEPTH);
}

#ifdef __aarch64__
#define REGISTER_BITS (UINT64_C(0xf) << PERF_REG_ARM64_X29)
#else
#define REGISTER_BITS (UINT64_C(1) << PERF_REG_X86_BX | UINT64_C(7) << PERF_REG_X86_BP)
#endif

/* The lock's own frames stay: only a report knows their names. */
static struct tally_frame find_user_site(struct attribution *attribution,
					 const struct lock_key *key)
{
	struct user_stack stack;
	uint64_t frames[USER_STACK_DEPTH];
	uint32_t depth = 0;
	bool whole = false;

	if (instruments_user_stack(attribution->instruments, key->stack, &stack)) {
		const struct record_sample sample = {
			.address = stack.registers[USER_REGISTERS - 1],
			.register_abi = PERF_SAMPLE_REGS_ABI_64,
			.register_mask = REGISTER_BITS,
			.registers = cursor_over(stack.registers, sizeof stack.registers),
			.stack = cursor_over(stack.words, stack.size),
			.stack_limit = sizeof stack.words,
		};

		depth = collector_unwind(attribution->collector, key->pid, &sample, frames,
					 USER_STACK_DEPTH, &whole);
	}
	return link_frames(attribution->collector, key->pid, MODE_USER, frames, depth, whole);
}

static struct tally_frame find_site(struct attribution *attribution, const struct lock_key *key)
{
	bool added;
	struct known_site *site = table_upsert(&attribution->sites, &key->stack, &added);

	if (added)
		site->frame = key->flags & LOCK_FLAG_FUTEX ? find_user_site(attribution, key)
							   : find_kernel_site(attribution, key);
	return site->frame;
}

static void take_entry(void *context, const struct lock_entry *entry)
{
	struct attribution *attribution = context;
	const struct lock_totals *totals = &entry->totals;
	const struct known_lock lock = identify(attribution, entry);
	const struct tally_lock_key key = {
		.site = find_site(attribution, &entry->key),
		.name = lock.name,
		.id = lock.id,
		.task = collector_task(attribution->collector, entry->key.pid, TALLY_NONE,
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

	tally_add_lock(collector_slice(attribution->collector), key, &figures);
}

static void forget_absent(struct lock_registry *registry)
{
	for (uint32_t i = registry->locks.count; i--;) {
		const struct known_lock lock = *(struct known_lock *)table_at(&registry->locks, i);

		if (registry->harvests - lock.last_seen > LONGEST_ABSENCE)
			table_remove(&registry->locks, &lock.key);
	}
}

void attribute_locks(struct lock_registry *registry, struct instruments *instruments,
		     bool with_acquisitions, struct collector *collector)
{
	struct attribution attribution = { registry, instruments, collector, with_acquisitions,
					   TABLE_OF(struct known_site) };

	registry->harvests++;
	if (registry->locks.count >= MOST_QUIET_LOCKS)
		forget_absent(registry);
	instruments_drain(instruments, take_entry, &attribution);
	table_free(&attribution.sites);
}
