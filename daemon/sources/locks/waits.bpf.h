/*
 * Lock waits, tallied in the kernel by lock, process, thread name and stack.
 *
 * Pairing. A task cannot leave its CPU while it spins, so spin waits are kept in a few slots for
 * each CPU, where an interrupt's wait takes another slot than the one it interrupted. Sleeping
 * waits are kept by thread. Either way an end matches only a begin on the same lock.
 *
 * Sampling. A wait is chosen at random when it begins and carries the rate of that moment as its
 * weight, so totals stay right when the rate changes.
 *
 * Safety. Changing a map takes spin locks, which these very programs watch. While a CPU is `busy`
 * changing one, its programs change no other, so no two of the maps' locks are ever held at once.
 * The collector empties one table of totals while the programs fill the other.
 */
#pragma once

#include "daemon/sources/bpf/targets.bpf.h"
#include "daemon/sources/locks/tables.h"

enum {
	SPIN_SLOTS = 4, /* task, soft interrupt, interrupt, NMI */
	HOLD_SLOTS = 4,
	RWLOCK_QUEUE_OFFSET = 4,
};

struct wait {
	struct lock_key key; /* no address: the slot is free */
	__u64 start_ns;
	__u32 weight; /* 0 if it was not sampled */
	__u16 epoch;
	__u16 contended; /* of a hold: its lock had to be waited for */
};

struct waiter {
	__u32 tid;
	__u32 in_futex; /* a futex call may itself wait for a kernel lock */
};

struct processor {
	struct wait spins[SPIN_SLOTS], holds[HOLD_SLOTS];
	__u32 busy;
	struct user_stack user_stack; /* too large for a program's own stack */
};

/* The collector sets the sizes that are 1 here. */
BPF_TABLE(control, ARRAY, 1, __u32, struct lock_control);
BPF_TABLE(status, ARRAY, 1, __u32, struct lock_status);
BPF_TABLE(processors, PERCPU_ARRAY, 1, __u32, struct processor);
BPF_TABLE(sleepers, HASH, 1, struct waiter, struct wait);
BPF_TABLE(totals_0, HASH, 1, struct lock_key, struct lock_totals);
BPF_TABLE(totals_1, HASH, 1, struct lock_key, struct lock_totals);
BPF_TABLE(kernel_stacks, LRU_HASH, 1, __u64, struct kernel_stack);
BPF_TABLE(user_stacks, LRU_HASH, 1, __u64, struct user_stack);

#define KEEP_ORDER() __asm__ volatile("" ::: "memory")

static __always_inline void count_loss(void)
{
	struct lock_status *now = only_entry(&status);

	if (now)
		__sync_fetch_and_add(&now->lost, 1);
}

static __always_inline __u32 choose(__u32 rate)
{
	return rate <= 1 || bpf_get_prandom_u32() % rate == 0 ? rate : 0;
}

static __always_inline __u64 mix(__u64 hash, __u64 word)
{
	hash = (hash ^ word) * 0x9e3779b97f4a7c15ULL;
	return hash ^ hash >> 29;
}

static __always_inline long put(struct processor *cpu, void *map, const void *key,
				const void *value, __u64 how)
{
	cpu->busy = 1;
	const long result = bpf_map_update_elem(map, key, value, how);

	cpu->busy = 0;
	return result;
}

/* Stores the present kernel stack and returns its hash. */
static __always_inline __u64 keep_kernel_stack(void *context, struct processor *cpu)
{
	struct kernel_stack stack;
	__u64 hash = 0;

	bpf_get_stack(context, &stack, sizeof stack, 0);
	for (__u32 i = 0; i < KERNEL_STACK_DEPTH; i++)
		hash = mix(hash, stack.frames[i]);
	if (!bpf_map_lookup_elem(&kernel_stacks, &hash))
		put(cpu, &kernel_stacks, &hash, &stack, BPF_NOEXIST);
	return hash;
}

/* Thread names must not fill the table, for then waits would be lost. */
static __always_inline bool may_add_named(const struct lock_control *settings)
{
	struct lock_status *now = only_entry(&status);

	if (!now)
		return false;
	if (now->named_side != settings->side) {
		now->named_side = settings->side;
		now->named = 0;
	}
	if (now->named >= settings->most_named)
		return false;
	__sync_fetch_and_add(&now->named, 1);
	return true;
}

static __always_inline struct lock_totals *find_in(void *table, const struct lock_control *settings,
						   struct processor *cpu, struct lock_key *key)
{
	struct lock_totals *totals = bpf_map_lookup_elem(table, key);

	if (!totals && !may_add_named(settings)) {
		__builtin_memset(key->thread, 0, sizeof key->thread);
		totals = bpf_map_lookup_elem(table, key);
	}
	if (totals)
		return totals;
	const struct lock_totals none = { 0 };

	put(cpu, table, key, &none, BPF_NOEXIST);
	totals = bpf_map_lookup_elem(table, key);
	if (!totals)
		count_loss();
	return totals;
}

static __always_inline struct lock_totals *
find_totals(const struct lock_control *settings, struct processor *cpu, const struct lock_key *key)
{
	struct lock_key named = *key;

	bpf_get_current_comm(named.thread, sizeof named.thread);
	return settings->side ? find_in(&totals_1, settings, cpu, &named)
			      : find_in(&totals_0, settings, cpu, &named);
}

static __always_inline void start_clock(const struct lock_control *settings, struct wait *wait)
{
	wait->epoch = settings->epoch;
	wait->start_ns = bpf_ktime_get_ns();
}

static __always_inline bool is_current(const struct lock_control *settings, const struct wait *wait)
{
	return wait->epoch == (__u16)settings->epoch;
}

/* How long the wait lasted; 0 if it is not to be counted. */
static __always_inline __u64 measure(const struct lock_control *settings, const struct wait *wait)
{
	if (!wait->weight || !is_current(settings, wait))
		return 0;
	const __u64 length = bpf_ktime_get_ns() - wait->start_ns;

	return length < settings->threshold_ns ? 0 : length;
}

static __always_inline void add_wait(const struct lock_control *settings, struct processor *cpu,
				     const struct wait *wait, __u64 length)
{
	struct lock_totals *totals = length ? find_totals(settings, cpu, &wait->key) : 0;

	if (!totals)
		return;
	__sync_fetch_and_add(&totals->contentions_sampled, 1);
	__sync_fetch_and_add(&totals->contentions, wait->weight);
	__sync_fetch_and_add(&totals->wait_ns, length * wait->weight);
	if (length > totals->max_wait_ns)
		totals->max_wait_ns = length;
}

static __always_inline struct wait *find_slot(struct wait *slots, __u32 count, __u64 address)
{
	for (__u32 i = 0; i < count; i++)
		if (slots[i].key.address == address)
			return &slots[i];
	return 0;
}

/*
 * Takes the lock's slot, a free one, or the oldest, whose end must have been missed. An interrupt
 * that takes the same one meanwhile is done with it before we go on.
 */
static __always_inline struct wait *claim_slot(struct wait *slots, __u32 count, __u64 address)
{
	struct wait *slot = find_slot(slots, count, address);

	if (!slot)
		slot = find_slot(slots, count, 0);
	if (!slot) {
		slot = slots;
		for (__u32 i = 1; i < count; i++)
			if (slots[i].start_ns < slot->start_ns)
				slot = &slots[i];
	}
	slot->key.address = address;
	KEEP_ORDER();
	return slot;
}

/* Copies the slot before it frees it for the next interrupt. */
static __always_inline struct wait release_slot(struct wait *slot)
{
	const struct wait wait = *slot;

	KEEP_ORDER();
	slot->key.address = 0;
	return wait;
}

/*
 * For a begin that is not recorded. The kernel skips a program that an interrupt would run inside
 * itself, so the lock's last end may have been missed, and the coming one must not be taken for it.
 */
static __always_inline void forget_slot(struct wait *slots, __u32 count, __u64 address)
{
	struct wait *stale = find_slot(slots, count, address);

	if (stale)
		stale->key.address = 0;
}

static __always_inline void begin_sleep(struct processor *cpu, bool in_futex,
					const struct wait *wait)
{
	const struct waiter waiter = { (__u32)bpf_get_current_pid_tgid(), in_futex };

	if (put(cpu, &sleepers, &waiter, wait, BPF_ANY) && wait->weight)
		count_loss();
}

static __always_inline struct wait *find_sleep(bool in_futex)
{
	const struct waiter waiter = { (__u32)bpf_get_current_pid_tgid(), in_futex };

	return bpf_map_lookup_elem(&sleepers, &waiter);
}

static __always_inline void end_sleep(struct processor *cpu, bool in_futex)
{
	const struct waiter waiter = { (__u32)bpf_get_current_pid_tgid(), in_futex };

	cpu->busy = 1;
	bpf_map_delete_elem(&sleepers, &waiter);
	cpu->busy = 0;
}
