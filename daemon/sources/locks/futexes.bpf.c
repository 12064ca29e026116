/*
 * Waits in futexes.
 *
 * The C library keeps no frame pointers, so only the collector can find the caller, by unwinding a
 * copy of the top of the stack. Waits are still tallied here: two of them have the same callers if
 * their copies hold the same code addresses in the same places, so those are what is hashed, and
 * one copy is kept for each hash.
 */
#include "daemon/sources/locks/waits.bpf.h"

enum {
	FUTEX_WAIT = 0,
	FUTEX_LOCK_PI = 6,
	FUTEX_WAIT_BITSET = 9,
	FUTEX_WAIT_REQUEUE_PI = 11,
	FUTEX_LOCK_PI2 = 13,
	FUTEX_COMMAND_MASK = 0x7f,
	FUTEX_PRIVATE = 0x80,
	/* Semaphores, condition variables and rwlocks wait on smaller values than this. */
	LOWEST_THREAD_ID = 8,
	MOST_PIDS = 1 << 22,
	/* What glibc's and Rust's mutexes hold while they have waiters. */
	MUTEX_CONTENDED = 2,
	VM_EXEC = 4,
	SMALLEST_PAGE = 4096,
	LOWEST_CODE = 0x10000,
	ENOENT = 2,
};

#define FUTEX_WAITERS 0x80000000U
/* Without the signature that arm64 may put in a return address. */
#define ADDRESS_MASK ((1ULL << 48) - 1)

struct vm_area_struct {
	unsigned long vm_start, vm_end, vm_flags;
} KERNEL_STRUCT;

struct task_struct___program {
	struct task_struct___program *group_leader;
	__u64 start_time, self_exec_id;
} KERNEL_STRUCT;

struct futex_call {
	__u64 address;
	__u32 operation, value;
};

#ifdef __TARGET_ARCH_x86
static __always_inline bool is_futex_call(const struct pt_regs *user)
{
	return user->orig_ax == 202 && (__u16)user->cs == USER_CODE_64;
}

static __always_inline struct futex_call read_call(const struct pt_regs *user)
{
	return (struct futex_call){ user->di, user->si, user->dx };
}

#define LINK_REGISTER(registers) 0
#else
static __always_inline bool is_futex_call(const struct pt_regs *user)
{
	return user->syscallno == 98 && !(user->pstate & 0x10);
}

static __always_inline struct futex_call read_call(const struct pt_regs *user)
{
	return (struct futex_call){ user->regs[0], user->regs[1], user->regs[2] };
}

#define LINK_REGISTER(registers) (registers)[1]
#endif

/* pthread_join waits on a shared futex that holds the id of the other thread. */
static __always_inline bool is_join(struct futex_call call)
{
	return !(call.operation & FUTEX_PRIVATE) && call.value >= LOWEST_THREAD_ID &&
	       call.value < MOST_PIDS;
}

/* A first guess from the call alone, which reports correct by the names of the functions. */
static __always_inline __u32 classify(struct futex_call call)
{
	switch (call.operation & FUTEX_COMMAND_MASK) {
	case FUTEX_LOCK_PI:
	case FUTEX_LOCK_PI2:
		return LOCK_FLAG_FUTEX | LOCK_FLAG_MUTEX;
	case FUTEX_WAIT_REQUEUE_PI:
		return LOCK_FLAG_FUTEX | LOCK_FLAG_CONDITION;
	case FUTEX_WAIT:
		return call.value == MUTEX_CONTENDED || call.value & FUTEX_WAITERS
			       ? LOCK_FLAG_FUTEX | LOCK_FLAG_MUTEX
			       : LOCK_FLAG_FUTEX;
	case FUTEX_WAIT_BITSET:
		if (is_join(call))
			return LOCK_FLAG_FUTEX | LOCK_FLAG_JOIN;
		return call.value ? LOCK_FLAG_FUTEX : LOCK_FLAG_FUTEX | LOCK_FLAG_CONDITION;
	default:
		return 0;
	}
}

struct mapping {
	__u64 start, end, flags;
};

struct scan {
	__u64 hash;
	struct mapping code, data; /* the last of each kind, since neighbours point alike */
};

static long note_mapping(struct task_struct *task, struct vm_area_struct *area, void *found)
{
	*(struct mapping *)found = (struct mapping){ area->vm_start, area->vm_end, area->vm_flags };
	return 0;
}

/*
 * In doubt, the address counts as code. That can only split one stack's count in two, and never
 * joins different stacks.
 */
static __always_inline bool is_code(struct scan *scan, __u64 address)
{
	struct mapping found = { 0 };

	if (address < LOWEST_CODE || (address >= scan->data.start && address < scan->data.end))
		return false;
	if (address >= scan->code.start && address < scan->code.end)
		return true;
	const long result =
		bpf_find_vma(bpf_get_current_task_btf(), address, note_mapping, &found, 0);

	if (result)
		return result != -ENOENT;
	if (found.flags & VM_EXEC)
		scan->code = found;
	else
		scan->data = found;
	return found.flags & VM_EXEC;
}

static long scan_word(__u32 index, void *context)
{
	struct scan *scan = context;
	const struct processor *cpu = only_entry(&processors);

	if (!cpu)
		return 1;
	const __u64 address = cpu->user_stack.words[index % USER_STACK_WORDS] & ADDRESS_MASK;

	if (is_code(scan, address))
		scan->hash = mix(scan->hash + index, address);
	return 0;
}

/* Two programs that have one pid in turn may have the same addresses as well. */
static __always_inline __u64 hash_program(__u32 pid)
{
	const struct task_struct___program *task = (const void *)bpf_get_current_task_btf();

	return mix(mix(pid, task->group_leader->start_time), task->self_exec_id);
}

/* Stores the top of the user stack and returns its hash. */
static __always_inline __u64 keep_user_stack(const struct pt_regs *user, struct processor *cpu,
					     __u32 pid)
{
	struct user_stack *stack = &cpu->user_stack;
	__u64 size = sizeof stack->words;

	read_unwind_registers(user, stack->registers);
	const __u64 top = stack->registers[2];

	/* The stack may end with its page. */
	if (bpf_probe_read_user(stack->words, size, (const void *)top)) {
		size = SMALLEST_PAGE - top % SMALLEST_PAGE;
		if (size > sizeof stack->words ||
		    bpf_probe_read_user(stack->words, size, (const void *)top))
			size = 0;
	}
	stack->size = size;
	stack->taken_ns = bpf_ktime_get_ns();
	struct scan scan = {
		.hash = mix(mix(hash_program(pid), stack->registers[3]),
			    LINK_REGISTER(stack->registers)),
	};

	bpf_loop(size / sizeof(__u64), scan_word, &scan, 0);
	const __u64 hash = scan.hash;

	if (!bpf_map_lookup_elem(&user_stacks, &hash))
		put(cpu, &user_stacks, &hash, stack, BPF_NOEXIST);
	return hash;
}

SEC("tp_btf/sys_exit")
int futex_wait_end(__u64 *arguments)
{
	const struct pt_regs *user = (const void *)arguments[0];

	if (!is_futex_call(user))
		return 0;
	const struct lock_control *settings = only_entry(&control);
	struct processor *cpu = only_entry(&processors);
	struct wait *slot = find_sleep(true);

	if (!settings || !cpu || !slot || !slot->key.address)
		return 0;
	struct wait wait = release_slot(slot);
	const __u64 length = measure(settings, &wait);

	if (cpu->busy)
		return 0;
	end_sleep(cpu, true);
	if (length)
		wait.key.stack = keep_user_stack(user, cpu, wait.key.pid);
	add_wait(settings, cpu, &wait, length);
	return 0;
}

SEC("tp_btf/sys_enter")
int futex_wait_begin(__u64 *arguments)
{
	const struct pt_regs *user = (const void *)arguments[0];

	if (!is_futex_call(user))
		return 0;
	const struct lock_control *settings = only_entry(&control);
	struct processor *cpu = only_entry(&processors);
	const struct futex_call call = read_call(user);
	struct wait wait = { .key = { .address = call.address, .flags = classify(call) } };

	if (!settings || !cpu || cpu->busy || !wait.key.flags || !current_is_target(&wait.key.pid))
		return 0;
	wait.weight = choose(settings->contention_rate);
	start_clock(settings, &wait);
	if (wait.weight)
		begin_sleep(cpu, true, &wait);
	return 0;
}
