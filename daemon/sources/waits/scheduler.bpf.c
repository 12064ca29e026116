/*
 * Reports the targets' context switches and who wakes them, and picks the waits whose stacks are
 * copied.
 *
 * A copy costs several microseconds, so each thread has an allowance of them for each epoch. Up to
 * that every wait is picked, and beyond it they are picked at random, so that no rhythm of the
 * program can favour one of its waits. A CPU that takes too many in all lowers the allowance. So
 * does a thread that waits thousands of times a second, since its switches already slow it down.
 */
#include "daemon/sources/bpf/targets.bpf.h"
#include "daemon/sources/waits/wake_up.h"

enum {
	EPOCH_SHIFT = 25, /* 34 ms */
	WHOLE_COPY = 256, /* allowances are in fractions of a copy */
	FULL_ALLOWANCE = 10 * WHOLE_COPY,
	HECTIC_RATE = 100, /* waits in an epoch */
	MOST_HALVINGS = 11,
	COPIES_PER_CPU = 32,
	SLOTS = 1 << 16,
	NOTABLE_WAIT_NS = 1000000,
	LONG_WAIT_NS = 100000000,
	LONGEST_DELIVERY_NS = 1000000,
};

#define IS_TARGET 0x80000000U

/* Threads that share a slot only disturb each other's rates, and have their ids looked up anew. */
struct waiter {
	/*
	 * The upper half of each is the low half of the thread's start time, to show whose it is.
	 */
	__u64 known_tid, known_pid;
	__u64 left_ns;
	__u32 tid, epoch;
	__u32 waits, earlier_waits;
	__u32 picked;
	__u32 outsider; /* the thread, if it was not in the cgroup when it last left a CPU */
};

struct budget {
	__u32 epoch, copies, extra_wakers, halvings;
	/*
	 * The wait that was picked in the switch that this CPU is making, if `picked_tid` is set.
	 */
	__u32 picked_tid;
	__u64 picked_ns;
};

/* The thread whose packet this CPU is delivering, if `tid` is set. */
struct sender {
	__u64 sent_ns;
	__u32 tid;
};

struct task_struct___waiter {
	void *stack, *mm;
	unsigned int __state;
	__u64 start_time;
} KERNEL_STRUCT;

/* As the collector sees them. */
struct identity {
	__u32 tid, pid;
	bool is_target;
};

BPF_TABLE(waiters, ARRAY, SLOTS, __u32, struct waiter);
BPF_TABLE(budgets, PERCPU_ARRAY, 1, __u32, struct budget);
BPF_TABLE(senders, PERCPU_ARRAY, 1, __u32, struct sender);
BPF_TABLE(missed_reports, ARRAY, 1, __u32, __u64);

struct {
	__uint(type, BPF_MAP_TYPE_RINGBUF);
	__uint(max_entries, WAKE_UP_RING);
} wake_ups SEC(".maps");

static __always_inline struct waiter *slot_of(__u32 tid)
{
	const __u32 slot = tid % SLOTS;

	return bpf_map_lookup_elem(&waiters, &slot);
}

/*
 * This runs several times in every switch on the machine, and in a PID namespace a look-up takes a
 * dozen calls. So the answer is kept. Only a cgroup can gain or lose a thread that exists.
 */
static __always_inline struct identity
identify(const struct target_scope *scope, const struct task_struct *task, struct waiter *waiter)
{
	const __u64 stamp = ((const struct task_struct___waiter *)task)->start_time << 32;
	__u64 tid = *(volatile __u64 *)&waiter->known_tid ^ stamp;
	__u64 pid = *(volatile __u64 *)&waiter->known_pid ^ stamp;

	if (!task->pid)
		return (struct identity){ 0 };
	if ((tid | pid) >> 32 || !stamp) {
		const __u32 process = visible_pid(scope, task);

		pid = process;
		tid = visible_tid(scope, task);
		if (process &&
		    (scope->filter != TARGET_LISTED || bpf_map_lookup_elem(&target_pids, &process)))
			tid |= IS_TARGET;
		waiter->known_tid = stamp | tid;
		waiter->known_pid = stamp | pid;
	}
	return (struct identity){ (__u32)tid & ~IS_TARGET, (__u32)pid,
				  tid & IS_TARGET && waiter->outsider != (__u32)task->pid };
}

static __always_inline void report(void *bytes, __u64 size)
{
	if (!bpf_ringbuf_output(&wake_ups, bytes, size, BPF_RB_NO_WAKEUP))
		return;
	__u64 *missed = only_entry(&missed_reports);

	if (missed)
		__sync_fetch_and_add(missed, 1);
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
		budget->copies = budget->extra_wakers = 0;
	}
	/* A burst must not overflow the ring before the next epoch corrects for it. */
	return budget->copies < 4 * COPIES_PER_CPU ? FULL_ALLOWANCE >> budget->halvings : 0;
}

static __always_inline bool pick(struct waiter *waiter, __u32 tid,
				 const struct context_switch *change)
{
	struct budget *budget = only_entry(&budgets);
	const __u32 epoch = change->time >> EPOCH_SHIFT;

	if (!budget)
		return false;
	if (waiter->epoch != epoch) {
		waiter->earlier_waits = waiter->epoch + 1 == epoch ? waiter->waits : 0;
		waiter->epoch = epoch;
		waiter->waits = 0;
	}
	const __u32 waits = ++waiter->waits;
	const __u32 rate = waits > waiter->earlier_waits ? waits : waiter->earlier_waits;
	const __u32 allowance = allowance_of(budget, epoch) >> (rate > HECTIC_RATE);
	const bool picked = bpf_get_prandom_u32() % (rate * WHOLE_COPY) < allowance;

	waiter->tid = tid;
	waiter->left_ns = change->time;
	waiter->picked = picked;
	budget->copies += picked;
	budget->picked_tid = picked ? change->leaving : 0;
	budget->picked_ns = change->time;
	return picked;
}

SEC("tp_btf/sched_switch")
int report_switch(const __u64 *arguments)
{
	const struct task_struct *previous = (const void *)arguments[1];
	const struct task_struct *next = (const void *)arguments[2];
	const struct target_scope *scope = only_entry(&target_scope);
	struct waiter *leaver = slot_of(previous->pid), *enterer = slot_of(next->pid);

	if (!scope || !leaver || !enterer)
		return 0;
	if (scope->filter == TARGET_CGROUP && previous->pid)
		leaver->outsider =
			bpf_current_task_under_cgroup(&target_cgroup, 0) == 1 ? 0 : previous->pid;
	const struct identity leaving = identify(scope, previous, leaver);
	const struct identity entering = identify(scope, next, enterer);

	if (!leaving.is_target && !entering.is_target)
		return 0;
	struct context_switch change = {
		.time = bpf_ktime_get_ns(),
		.leaving = leaving.is_target ? leaving.tid : 0,
		.entering = entering.is_target ? entering.tid : 0,
		.cpu = bpf_get_smp_processor_id(),
		.preempted = (__u8)arguments[0] ||
			     !((const struct task_struct___waiter *)previous)->__state,
		.pages = PAGES_OF_SWITCH,
	};

	change.picked = leaving.is_target && pick(leaver, previous->pid, &change);
	report(&change, sizeof change);
	return 0;
}

/*
 * For the event that counts context switches, which fires just after the tracepoint. The kernel
 * drops a sample if this returns 0. The event itself asks for no call chain, since the kernel would
 * walk it before it runs the filter, at every switch on the machine.
 */
SEC("perf_event")
int pick_wait(void *context)
{
	struct budget *budget = only_entry(&budgets);
	__u32 pid;

	if (!budget || !budget->picked_tid)
		return 0;
	const __u32 tid = budget->picked_tid;

	budget->picked_tid = 0;
	/* A pick can be left over from before the event began, and others' stacks are private. */
	if (!current_is_target(&pid))
		return 0;
	struct picked_wait *wait = bpf_ringbuf_reserve(&wake_ups, sizeof *wait, 0);

	if (!wait)
		return 0;
	const long size = bpf_get_stack(context, wait->frames, sizeof wait->frames, 0);
	const long user_size = bpf_get_stack(context, &wait->user_chain[1],
					     WAIT_USER_FRAMES * sizeof(__u64), BPF_F_USER_STACK);

	wait->head.time = budget->picked_ns;
	wait->head.tid = tid;
	wait->head.pages = PAGES_OF_PICKED_WAIT;
	wait->cpu = bpf_get_smp_processor_id();
	wait->depth = size > 0 ? (__u64)size / sizeof(__u64) : 0;
	wait->user_depth = user_size > 0 ? (__u64)user_size / sizeof(__u64) : 0;
	bpf_ringbuf_submit(wait, BPF_RB_NO_WAKEUP);
	return 1;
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
static __always_inline bool in_interrupt(const void *arguments, const struct task_struct *running,
					 const struct pt_regs *user)
{
	const struct task_struct___waiter *task = (const void *)running;

	if (!running->pid || (task->mm && !in_system_call(user)))
		return true;
	const __u64 here = number_of(arguments);

	return here < (__u64)BPF_CORE_READ(task, stack) || here > number_of(user);
}

/*
 * A packet to this machine, as over loopback or a veth pair, is queued by its sender and delivered
 * at once in a software interrupt. What that interrupt wakes is the sender's doing.
 */
SEC("tp_btf/netif_rx")
int note_packet(const __u64 *arguments)
{
	struct task_struct *running = bpf_get_current_task_btf();
	struct sender *sender = only_entry(&senders);

	if (sender && !in_interrupt(arguments, running, (const void *)bpf_task_pt_regs(running)))
		*sender = (struct sender){ bpf_ktime_get_ns(), running->pid };
	return 0;
}

SEC("tp_btf/napi_poll")
int note_delivery(const __u64 *arguments)
{
	struct sender *sender = only_entry(&senders);

	if (sender)
		sender->tid = 0;
	return 0;
}

/* Packet steering may deliver on another CPU, so the note also runs out. */
static __always_inline bool is_sending(const struct task_struct *running, __u64 now)
{
	const struct sender *sender = only_entry(&senders);

	return sender && running->pid && sender->tid == (__u32)running->pid &&
	       now - sender->sent_ns < LONGEST_DELIVERY_NS;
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

/* Besides the picked waits, those that are too long to go by the example of another. */
static __always_inline bool wants_wakers_stack(const struct waiter *waiter, __u32 tid, __u64 now)
{
	const __u64 length = now - waiter->left_ns;

	if (waiter->tid != tid || waiter->picked || length > LONG_WAIT_NS)
		return true;
	struct budget *budget = length > NOTABLE_WAIT_NS ? only_entry(&budgets) : NULL;

	return budget && budget->extra_wakers++ < COPIES_PER_CPU / 2;
}

SEC("tp_btf/sched_waking")
int report_wake_up(const __u64 *arguments)
{
	const struct task_struct *woken = (const void *)arguments[0];
	const struct target_scope *scope = only_entry(&target_scope);
	const __u32 tid = woken->pid;
	struct waiter *waiter = slot_of(tid);

	if (!scope || !waiter)
		return 0;
	const struct identity identity = identify(scope, woken, waiter);

	if (!identity.is_target)
		return 0;
	struct task_struct *waker = bpf_get_current_task_btf();
	struct waiter *wakers_slot = slot_of(waker->pid);
	const struct pt_regs *user = (const void *)bpf_task_pt_regs(waker);
	struct wake_up wake_up = { .time = bpf_ktime_get_ns(), .tid = identity.tid };
	const bool interrupted = in_interrupt(arguments, waker, user);

	wake_up.by_packet = interrupted && is_sending(waker, wake_up.time);
	if (wakers_slot && (!interrupted || wake_up.by_packet)) {
		const struct identity of_waker = identify(scope, waker, wakers_slot);
		__u32 pid;

		wake_up.waker_pid = of_waker.pid;
		wake_up.waker_tid = of_waker.tid;
		bpf_get_current_comm(wake_up.waker, sizeof wake_up.waker);
		if (wants_wakers_stack(waiter, tid, wake_up.time) && current_is_target(&pid) &&
		    report_with_stack(&wake_up, user))
			return 0;
	}
	report(&wake_up, sizeof wake_up);
	return 0;
}
