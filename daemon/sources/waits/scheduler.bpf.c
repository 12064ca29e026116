/*
 * Picks the waits whose stacks are copied, and reports who wakes the targets.
 *
 * A copy costs several microseconds, so each thread has an allowance of them for each epoch. Up to
 * that every wait is picked, and beyond it they are picked at random, so that no rhythm of the
 * program can favour one of its waits. A CPU that takes too many in all lowers the allowance.
 */
#include "daemon/sources/bpf/targets.bpf.h"
#include "daemon/sources/waits/wake_up.h"

enum {
	EPOCH_SHIFT = 25, /* 34 ms */
	WHOLE_COPY = 256, /* allowances are in fractions of a copy */
	FULL_ALLOWANCE = 10 * WHOLE_COPY,
	MOST_HALVINGS = 11,
	COPIES_PER_CPU = 32,
	SLOTS = 1 << 16,
	LONG_WAIT_NS = 100000000,
};

/* Threads that share a slot only disturb each other's rates. */
struct waiter {
	__u64 left_ns;
	__u32 tid, epoch;
	__u32 waits, earlier_waits;
	__u32 picked;
};

struct budget {
	__u32 epoch, copies, halvings;
};

struct task_struct___waker {
	void *stack, *mm;
} KERNEL_STRUCT;

BPF_TABLE(waiters, ARRAY, SLOTS, __u32, struct waiter);
BPF_TABLE(budgets, PERCPU_ARRAY, 1, __u32, struct budget);
BPF_TABLE(missed_wake_ups, ARRAY, 1, __u32, __u64);

struct {
	__uint(type, BPF_MAP_TYPE_RINGBUF);
	__uint(max_entries, WAKE_UP_RING);
} wake_ups SEC(".maps");

static __always_inline struct waiter *slot_of(__u32 tid)
{
	const __u32 slot = tid % SLOTS;

	return bpf_map_lookup_elem(&waiters, &slot);
}

static __always_inline __u32 allowance_of(struct budget *budget, __u32 epoch)
{
	if (budget->epoch != epoch) {
		if (budget->epoch + 1 != epoch)
			budget->halvings = 0;
		else if (budget->copies > COPIES_PER_CPU && budget->halvings < MOST_HALVINGS)
			budget->halvings++;
		else if (budget->copies < COPIES_PER_CPU / 2 && budget->halvings)
			budget->halvings--;
		budget->epoch = epoch;
		budget->copies = 0;
	}
	/* A burst must not overflow the ring before the next epoch corrects for it. */
	return budget->copies < 4 * COPIES_PER_CPU ? FULL_ALLOWANCE >> budget->halvings : 0;
}

/*
 * The event itself asks for no call chain, since the kernel would walk it before it runs the
 * filter, at every switch on the machine.
 */
static __always_inline bool report_kernel_stack(void *context, __u64 now)
{
	const struct target_scope *scope = only_entry(&target_scope);
	struct picked_wait *wait = scope ? bpf_ringbuf_reserve(&wake_ups, sizeof *wait, 0) : 0;

	if (!wait)
		return false;
	const long size = bpf_get_stack(context, wait->frames, sizeof wait->frames, 0);

	wait->head.time = now;
	wait->head.tid = visible_tid(scope, (const void *)bpf_get_current_task());
	wait->head.pages = PAGES_OF_PICKED_WAIT;
	wait->cpu = bpf_get_smp_processor_id();
	wait->depth = size > 0 ? (__u64)size / sizeof(__u64) : 0;
	bpf_ringbuf_submit(wait, BPF_RB_NO_WAKEUP);
	return true;
}

/* For the event that counts context switches. The kernel drops a sample if this returns 0. */
SEC("perf_event")
int pick_wait(void *context)
{
	const __u32 tid = (__u32)bpf_get_current_pid_tgid();
	__u32 pid;

	if (!tid || !current_is_target(&pid))
		return 0;
	struct budget *budget = only_entry(&budgets);
	struct waiter *waiter = slot_of(tid);
	const __u64 now = bpf_ktime_get_ns();
	const __u32 epoch = now >> EPOCH_SHIFT;

	if (!budget || !waiter)
		return 0;
	if (waiter->epoch != epoch) {
		waiter->earlier_waits = waiter->epoch + 1 == epoch ? waiter->waits : 0;
		waiter->epoch = epoch;
		waiter->waits = 0;
	}
	const __u32 waits = ++waiter->waits;
	const __u32 rate = waits > waiter->earlier_waits ? waits : waiter->earlier_waits;
	const bool picked =
		bpf_get_prandom_u32() % (rate * WHOLE_COPY) < allowance_of(budget, epoch) &&
		report_kernel_stack(context, now);

	waiter->tid = tid;
	waiter->left_ns = now;
	waiter->picked = picked;
	budget->copies += picked;
	return picked;
}

/* The verifier allows no comparison of unrelated pointers, but a copy is only a number. */
static __always_inline __u64 number_of(const void *pointer)
{
	__u64 number = 0;

	bpf_probe_read_kernel(&number, sizeof number, &pointer);
	return number;
}

/*
 * An interrupt has nothing to do with the thread that it stopped. One that stops the kernel runs on
 * a stack of its own, and one that stops user code finds the thread in no system call.
 */
static __always_inline bool in_interrupt(const void *arguments, const struct pt_regs *user)
{
	const struct task_struct___waker *task = (const void *)bpf_get_current_task();
	const __u64 here = number_of(arguments);

	return !(__u32)bpf_get_current_pid_tgid() || here < (__u64)BPF_CORE_READ(task, stack) ||
	       here > number_of(user) || (BPF_CORE_READ(task, mm) && !in_system_call(user));
}

static __always_inline bool report_with_stack(const struct wake_up *wake_up,
					      const struct pt_regs *user)
{
	if (bpf_ringbuf_query(&wake_ups, BPF_RB_AVAIL_DATA) > WAKE_UP_RING / 2)
		return false;
	struct traced_wake_up *traced = bpf_ringbuf_reserve(&wake_ups, sizeof *traced, 0);

	if (!traced)
		return false;
	traced->wake_up = *wake_up;
	read_unwind_registers(user, traced->registers);
	const char *page = (const char *)(traced->registers[2] & ~(WAKER_PAGE - 1ULL));

	if (!bpf_probe_read_user(traced->stack[0], WAKER_PAGE, page))
		traced->wake_up.pages =
			bpf_probe_read_user(traced->stack[1], WAKER_PAGE, page + WAKER_PAGE) ? 1
											     : 2;
	bpf_ringbuf_submit(traced, BPF_RB_NO_WAKEUP);
	return true;
}

SEC("tp_btf/sched_waking")
int report_wake_up(const __u64 *arguments)
{
	const struct task_struct *woken = (const void *)arguments[0];
	const struct target_scope *scope = only_entry(&target_scope);
	const __u32 tid = woken->pid;
	const struct waiter *waiter = slot_of(tid);

	if (!scope || !waiter)
		return 0;
	const bool seen = waiter->tid == tid;
	__u32 pid = visible_pid(scope, woken);

	if (scope->filter == TARGET_CGROUP   ? !seen
	    : scope->filter == TARGET_LISTED ? !bpf_map_lookup_elem(&target_pids, &pid)
					     : !pid)
		return 0;
	struct task_struct *waker = bpf_get_current_task_btf();
	const struct pt_regs *user = (const void *)bpf_task_pt_regs(waker);
	struct wake_up wake_up = { .time = bpf_ktime_get_ns(), .tid = visible_tid(scope, woken) };

	if (!in_interrupt(arguments, user)) {
		const bool is_target = current_is_target(&wake_up.waker_pid);

		wake_up.waker_tid = visible_tid(scope, waker);
		bpf_get_current_comm(wake_up.waker, sizeof wake_up.waker);
		if (is_target &&
		    (!seen || waiter->picked || wake_up.time - waiter->left_ns > LONG_WAIT_NS) &&
		    report_with_stack(&wake_up, user))
			return 0;
	}
	if (bpf_ringbuf_output(&wake_ups, &wake_up, sizeof wake_up, BPF_RB_NO_WAKEUP)) {
		__u64 *missed = only_entry(&missed_wake_ups);

		if (missed)
			__sync_fetch_and_add(missed, 1);
	}
	return 0;
}
