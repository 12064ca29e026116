/* Waits for kernel locks. The end comes first here, so that it is attached first. */
#include "daemon/sources/locks/waits.bpf.h"

SEC("tp_btf/contention_end")
int kernel_wait_end(__u64 *arguments)
{
	const struct lock_control *settings = only_entry(&control);
	struct processor *cpu = only_entry(&processors);
	const __u64 address = arguments[0];

	if (!settings || !cpu || !address)
		return 0;
	struct wait *slot = find_slot(cpu->spins, SPIN_SLOTS, address);
	const bool slept = !slot;

	if (slept)
		slot = find_sleep(false);
	if (!slot || slot->key.address != address)
		return 0;
	const struct wait wait = release_slot(slot);

	if (cpu->busy)
		return 0;
	add_wait(settings, cpu, &wait, measure(settings, &wait));
	if (slept) {
		end_sleep(cpu, false);
		return 0;
	}
	/* A sampled acquisition that had to wait is held from now, and counted as a contention. */
	struct wait *hold = find_slot(cpu->holds, HOLD_SLOTS, address);

	if (hold) {
		hold->start_ns = bpf_ktime_get_ns();
		hold->contended = hold->start_ns - wait.start_ns >= settings->threshold_ns;
	}
	return 0;
}

/* A waiter for an rwlock queues on a spin lock inside it, which is no wait of its own. */
static __always_inline bool is_rwlock_queue(struct processor *cpu, __u64 address)
{
	const struct wait *outer = find_slot(cpu->spins, SPIN_SLOTS, address - RWLOCK_QUEUE_OFFSET);

	return outer && outer->key.flags & (LOCK_FLAG_READ | LOCK_FLAG_WRITE);
}

/* A mutex announces itself again each time it goes from spinning to sleeping, or back. */
static __always_inline bool is_under_way(const struct lock_control *settings, __u64 address)
{
	const struct wait *wait = find_sleep(false);

	return wait && wait->key.address == address && is_current(settings, wait);
}

SEC("tp_btf/contention_begin")
int kernel_wait_begin(__u64 *arguments)
{
	const struct lock_control *settings = only_entry(&control);
	struct processor *cpu = only_entry(&processors);
	struct wait wait = { .key = { .address = arguments[0], .flags = (__u32)arguments[1] } };
	const bool mutex = wait.key.flags & LOCK_FLAG_MUTEX;
	const bool spins = !mutex && wait.key.flags & LOCK_FLAG_SPIN;

	if (!settings || !cpu)
		return 0;
	forget_slot(cpu->spins, SPIN_SLOTS, wait.key.address);
	if (cpu->busy || !current_is_target(&wait.key.pid))
		return 0;
	if (spins ? is_rwlock_queue(cpu, wait.key.address)
		  : mutex && is_under_way(settings, wait.key.address))
		return 0;
	wait.weight = choose(settings->contention_rate);
	if (wait.weight)
		wait.key.stack = keep_kernel_stack(arguments, cpu);
	start_clock(settings, &wait);
	if (spins)
		*claim_slot(cpu->spins, SPIN_SLOTS, wait.key.address) = wait;
	else if (wait.weight || mutex)
		begin_sleep(cpu, false, &wait);
	return 0;
}
