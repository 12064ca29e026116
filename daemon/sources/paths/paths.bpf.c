/*
 * Times the passes from a beginning to an end. Each path loads its own copy, with its own settings.
 *
 * A user function is probed at its entry and at its return instructions. The stack pointer is the
 * same at both, so it pairs them, however deep the recursion. A pass that is left by an exception
 * or a longjmp stays in the table until another begins at the same place, or until the collector
 * clears it away. It then counts as unfinished, as does a pass that finds the table full.
 *
 * After a tail call, the callee's return ends the pass, again with the same stack pointer. But the
 * callee might instead have been called afresh, where an abandoned pass once was. So a probe on the
 * jump marks the pass, and a probe on the callee's entry gives up any pass that has no mark.
 *
 * With fentry, the trampoline's frame pairs the two ends. With kprobes and markers, an end belongs
 * to the thread's latest beginning.
 *
 * The totals have two sides. The programs write to one while the collector empties the other.
 */
#include "daemon/sources/bpf/targets.bpf.h"
#include "daemon/sources/paths/tables.h"
#include "lib/image/code/probe_roles.h"

enum {
	LEVELS = 1024, /* beyond this depth, the outer passes are displaced */
	LARGEST_ERRNO = 4095,
};

const volatile struct path_settings settings;

BPF_TABLE(passes, HASH, 32768, struct pass_key, struct pass);
/*
 * The tables of totals. Each takes what the one above it has no room for, and the last is sized so
 * that it never fills.
 */
BPF_TABLE(by_thread, HASH, 1024, struct totals_key, struct totals);
BPF_TABLE(by_process, HASH, 2048, struct totals_key, struct totals);
BPF_TABLE(overflow, HASH, 1, struct totals_key, struct totals);
BPF_TABLE(no_totals, ARRAY, 1, __u32, struct totals);
BPF_TABLE(present_side, ARRAY, 1, __u32, __u32);
BPF_TABLE(writers, PERCPU_ARRAY, 1, __u32, __u64);

static __always_inline __s64 read_operand(void *context, const volatile struct operand *operand)
{
	const __u32 size = operand->size ?: 8, spare_bits = 64 - 8 * size;
	__u64 value = operand->displacement;

	if (operand->kind == OPERAND_NONE)
		return -1;
	if (operand->kind != OPERAND_CONSTANT &&
	    bpf_probe_read_kernel(&value, sizeof value, (char *)context + operand->offset))
		return -1;
	if (operand->kind == OPERAND_MEMORY &&
	    bpf_probe_read_user(&value, size > 8 ? 8 : size, (char *)value + operand->displacement))
		return -1;
	/*
	 * A negative int in a 64-bit register may not be sign-extended, so errors are recognised
	 * this way.
	 */
	if (!operand->size && value <= 0xffffffff && value >= 0x100000000 - LARGEST_ERRNO)
		return -1;
	value <<= spare_bits;
	return operand->is_signed ? (__s64)value >> spare_bits : (__s64)(value >> spare_bits);
}

/* As region_bucket: BPF has no instruction that counts leading zeros. */
static __always_inline __u32 bucket_of(__u64 nanoseconds)
{
	__u32 shift = 0;

	if (nanoseconds >> 34)
		return 255;
#pragma unroll
	for (__u32 step = 16; step; step /= 2)
		if (nanoseconds >> (shift + step) >= 8)
			shift += step;
	return 8 * shift + (nanoseconds >> shift);
}

static __always_inline struct totals *find_in(void *table, const struct totals_key *key)
{
	struct totals *totals = bpf_map_lookup_elem(table, key);

	if (totals)
		return totals;
	const struct totals *blank = only_entry(&no_totals);

	if (blank)
		bpf_map_update_elem(table, key, blank, BPF_NOEXIST);
	return bpf_map_lookup_elem(table, key);
}

static __always_inline void raise_to(__u64 *extreme, __u64 value)
{
	if (value > *extreme)
		*extreme = value;
}

static __always_inline void add_pass(struct totals *totals, __u64 time, __s64 bytes)
{
	__u64 bucket = bucket_of(time);

	/* The verifier must see the mask, which the compiler knows to be needless. */
	asm volatile("" : "+r"(bucket));
	__sync_fetch_and_add(&totals->histogram[bucket & 255], 1);
	__sync_fetch_and_add(&totals->total_ns, time);
	raise_to(&totals->min_ns, ~time);
	raise_to(&totals->max_ns, time);
	if (bytes < 0)
		return;
	__sync_fetch_and_add(&totals->byte_count, 1);
	__sync_fetch_and_add(&totals->bytes, bytes);
	raise_to(&totals->min_bytes, ~bytes);
	raise_to(&totals->max_bytes, bytes);
}

/* A negative time stands for an unfinished pass. */
static __always_inline void record(__u32 pid, __s64 time, __s64 bytes)
{
	__u64 *writing = only_entry(&writers);
	const volatile __u32 *side = only_entry(&present_side);

	if (!writing || !side)
		return;
	__sync_fetch_and_add(writing, 1);
	struct totals_key key = { *side, settings.path, pid, bpf_get_smp_processor_id(), "" };

	bpf_get_current_comm(key.thread, sizeof key.thread);
	struct totals *totals = find_in(&by_thread, &key);

	if (!totals) {
		__builtin_memset(key.thread, 0, sizeof key.thread);
		totals = find_in(&by_process, &key);
	}
	if (!totals) {
		key.pid = ANY_PROCESS;
		totals = find_in(&overflow, &key);
	}
	if (totals && time < 0)
		__sync_fetch_and_add(&totals->discarded, 1);
	else if (totals)
		add_pass(totals, time, bytes);
	__sync_fetch_and_add(writing, -1);
}

/*
 * A user stack address is unique in its process, and a coroutine may return in another thread, so
 * the thread is left out there. Every CPU's idle thread has the id 0, so the CPU stands in for it.
 */
static __always_inline struct pass_key key_of(__u64 frame)
{
	const __u64 thread = bpf_get_current_pid_tgid() >> (settings.is_user_function ? 32 : 0);

	return (struct pass_key){ .thread = thread ?: ~(__u64)bpf_get_smp_processor_id(),
				  .frame = frame,
				  .path = settings.path };
}

static __always_inline void begin(void *context, __u64 frame)
{
	struct pass fresh = { .cpu = bpf_get_smp_processor_id() };
	const bool is_target = current_is_target(&fresh.pid);

	if (settings.only_pid ? fresh.pid != settings.only_pid : !is_target)
		return;
	struct pass_key key = key_of(frame);
	struct pass *outermost = frame ? 0 : bpf_map_lookup_elem(&passes, &key);

	if (outermost)
		key.level = 1 + outermost->depth++ % LEVELS;
	fresh.bytes = read_operand(context, &settings.begin_bytes);
	const bool added = !bpf_map_update_elem(&passes, &key, &fresh, BPF_NOEXIST);

	if (!added)
		record(fresh.pid, -1, -1);
	struct pass *pass = bpf_map_lookup_elem(&passes, &key);

	if (!pass)
		return;
	pass->bytes = fresh.bytes;
	pass->is_jumping = false;
	pass->start_ns = bpf_ktime_get_ns();
}

static __always_inline void end(void *context, __u64 frame)
{
	const __u64 now = bpf_ktime_get_ns();
	struct pass_key key = key_of(frame);
	struct pass *found = bpf_map_lookup_elem(&passes, &key);

	if (found && found->depth) {
		key.level = 1 + --found->depth % LEVELS;
		found = bpf_map_lookup_elem(&passes, &key);
	}
	if (!found)
		return;
	const struct pass pass = *found;

	if (!bpf_map_delete_elem(&passes, &key))
		record(pass.pid, now - pass.start_ns,
		       settings.end_bytes.kind ? read_operand(context, &settings.end_bytes)
					       : pass.bytes);
}

/* Both run in one frame of the kernel's trampoline, which holds their context. */
SEC("fentry") int fentry_begin(void *context)
{
	begin(context, (__u64)context);
	return 0;
}

SEC("fexit") int fentry_end(void *context)
{
	end(context, (__u64)context);
	return 0;
}

/* For kprobes and USDT. */
SEC("kprobe") int trap_begin(void *context)
{
	begin(context, 0);
	return 0;
}

SEC("kprobe") int trap_end(void *context)
{
	end(context, 0);
	return 0;
}

/* Sets the mark of the pass in this frame, and returns whether it was marked before. */
static __always_inline bool set_jumping(__u64 frame, bool is_jumping)
{
	const struct pass_key key = key_of(frame);
	struct pass *pass = bpf_map_lookup_elem(&passes, &key);

	if (!pass)
		return false;
	const bool was_jumping = pass->is_jumping;

	pass->is_jumping = is_jumping;
	return was_jumping;
}

static __always_inline void give_up(__u64 frame)
{
	const struct pass_key key = key_of(frame);
	const struct pass *pass = bpf_map_lookup_elem(&passes, &key);

	if (!pass)
		return;
	const __u32 pid = pass->pid;

	if (!bpf_map_delete_elem(&passes, &key))
		record(pid, -1, -1);
}

/*
 * One instruction can be both an arrival and a departure, and the kernel runs the probes of one
 * place in no promised order. So there is a program for each pair.
 */
static __always_inline void at_site(struct pt_regs *context, enum probe_arrival arrival,
				    enum probe_departure departure)
{
	const __u64 frame = context->sp;
	const bool jumped_here = arrival != ARRIVAL_NONE && set_jumping(frame, false);

	/* A jump to the function's own entry is a loop, and the pass goes on. */
	if (arrival == ARRIVAL_ENTRY && !jumped_here)
		begin(context, frame);
	if (arrival == ARRIVAL_CALLEE && !jumped_here)
		give_up(frame);
	if (departure == DEPARTURE_JUMP)
		set_jumping(frame, true);
	if (departure == DEPARTURE_RETURN)
		end(context, frame);
}

/* The names hold the values of the two enumerations, so that the collector can compose them. */
#define SITE_PROGRAM(arrival, departure)                                                           \
	SEC("kprobe") int site_##arrival##_##departure(struct pt_regs *context)                    \
	{                                                                                          \
		at_site(context, arrival, departure);                                              \
		return 0;                                                                          \
	}
#define SITE_PROGRAMS(arrival)                                                                     \
	SITE_PROGRAM(arrival, 0) SITE_PROGRAM(arrival, 1) SITE_PROGRAM(arrival, 2)

_Static_assert(ARRIVAL_COUNT == 4 && DEPARTURE_COUNT == 3, "each pair needs a program");
// clang-format off
SITE_PROGRAMS(0)
SITE_PROGRAMS(1)
SITE_PROGRAMS(2)
SITE_PROGRAMS(3)
// clang-format on

/* Returning 0 would hide the event from everyone else who traces it. */
SEC("tracepoint") int tracepoint_begin(void *context)
{
	begin(context, 0);
	return 1;
}

SEC("tracepoint") int tracepoint_end(void *context)
{
	end(context, 0);
	return 1;
}
