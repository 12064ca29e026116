/*
 * Sampled spin-lock acquisitions and their hold times. These programs run for every lock and
 * unlock in the kernel, so the usual way through them is short.
 */
#include "daemon/sources/locks/waits.bpf.h"

static __always_inline int on_acquire(void *context, __u64 address)
{
	const struct lock_control *settings = only_entry(&control);
	struct processor *cpu = only_entry(&processors);
	struct lock_status *now = only_entry(&status);

	if (!settings || !cpu || !now || cpu->busy)
		return 0;
	if (!now->saw_acquire)
		now->saw_acquire = 1;
	struct wait hold = { .key = { .address = address, .flags = LOCK_FLAG_SPIN },
			     .weight = choose(settings->acquire_rate) };

	if (hold.weight && current_is_target(&hold.key.pid)) {
		hold.key.stack = keep_kernel_stack(context, cpu);
		start_clock(settings, &hold);
		*claim_slot(cpu->holds, HOLD_SLOTS, address) = hold;
		return 0;
	}
	forget_slot(cpu->holds, HOLD_SLOTS, address);
	return 0;
}

static __always_inline int on_release(__u64 address)
{
	const struct lock_control *settings = only_entry(&control);
	struct processor *cpu = only_entry(&processors);
	struct lock_status *now = only_entry(&status);

	if (!settings || !cpu || !now || cpu->busy)
		return 0;
	if (!now->saw_release)
		now->saw_release = 1;
	struct wait *slot = find_slot(cpu->holds, HOLD_SLOTS, address);

	if (!slot)
		return 0;
	const struct wait hold = release_slot(slot);
	const __u64 length = bpf_ktime_get_ns() - hold.start_ns;
	struct lock_totals *totals =
		is_current(settings, &hold) ? find_totals(settings, cpu, &hold.key) : 0;

	if (!totals)
		return 0;
	if (!hold.contended) {
		__sync_fetch_and_add(&totals->acquisitions_sampled, 1);
		__sync_fetch_and_add(&totals->acquisitions, hold.weight);
	}
	__sync_fetch_and_add(&totals->holds, hold.weight);
	__sync_fetch_and_add(&totals->hold_ns, length * hold.weight);
	if (length > totals->max_hold_ns)
		totals->max_hold_ns = length;
	return 0;
}

static __always_inline __u64 first_argument(const struct pt_regs *registers)
{
#ifdef __TARGET_ARCH_x86
	return registers->di;
#else
	return registers->regs[0];
#endif
}

/* Each function gets a program of both kinds, and the collector loads one kind. */
#define WATCH(function, action)                                                                    \
	SEC("fentry/_raw_spin_" #function) int fentry_##function(__u64 *context)                   \
	{                                                                                          \
		const __u64 address = context[0];                                                  \
		return action;                                                                     \
	}                                                                                          \
	SEC("kprobe/_raw_spin_" #function) int kprobe_##function(struct pt_regs *context)          \
	{                                                                                          \
		const __u64 address = first_argument(context);                                     \
		return action;                                                                     \
	}

WATCH(unlock, on_release(address))
WATCH(unlock_bh, on_release(address))
WATCH(unlock_irq, on_release(address))
WATCH(unlock_irqrestore, on_release(address))
WATCH(lock, on_acquire(context, address))
WATCH(lock_bh, on_acquire(context, address))
WATCH(lock_irq, on_acquire(context, address))
WATCH(lock_irqsave, on_acquire(context, address))
