#include "daemon/sources/locks/callers.h"

#include <asm/perf_regs.h>
#include <fnmatch.h>

#include "lib/base/memory.h"

enum {
	/* The tracing and locking functions lie within this many frames of the probe. */
	DEEPEST_LOCK_FUNCTION = 12,
	USER_STACK_DEPTH = 64,
};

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

static struct tally_frame link_frames(struct collector *collector, struct process *program,
				      enum cpu_mode mode, const uint64_t *frames, uint32_t depth,
				      bool whole)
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
			slice, collector_frame(collector, program, mode, frames[depth], caller));
	return collector_frame(collector, program, mode, frames[0], caller);
}

static struct tally_frame find_kernel_site(const struct instruments *instruments,
					   struct collector *collector, const struct lock_key *key)
{
	struct kernel_stack stack;
	uint64_t frames[KERNEL_STACK_DEPTH];
	uint32_t depth = 0;

	if (instruments_kernel_stack(instruments, key->stack, &stack))
		for (; depth < KERNEL_STACK_DEPTH && stack.frames[depth]; depth++)
			frames[depth] = stack.frames[depth] - 1;
	const uint32_t own = count_own_frames(collector, frames, depth);

	return link_frames(collector, NULL, MODE_KERNEL, frames + own, depth - own,
			   depth < KERNEL_STACK_DEPTH);
}

#ifdef __aarch64__
#define REGISTER_BITS (UINT64_C(0xf) << PERF_REG_ARM64_X29)
#else
#define REGISTER_BITS (UINT64_C(1) << PERF_REG_X86_BX | UINT64_C(7) << PERF_REG_X86_BP)
#endif

/* The lock's own frames stay: only a report knows their names. */
static struct lock_site find_user_site(const struct instruments *instruments,
				       struct collector *collector, const struct lock_key *key)
{
	struct user_stack stack;
	uint64_t frames[USER_STACK_DEPTH];
	uint32_t depth = 0;
	bool whole = false;
	const bool kept = instruments_user_stack(instruments, key->stack, &stack);
	struct process *program = collector_program(collector, key->pid,
						    kept ? (int64_t)stack.taken_ns : AT_ANY_TIME);

	if (kept) {
		const struct record_sample sample = {
			.address = stack.registers[USER_REGISTERS - 1],
			.register_abi = PERF_SAMPLE_REGS_ABI_64,
			.register_mask = REGISTER_BITS,
			.registers = cursor_over(stack.registers, sizeof stack.registers),
			.stack = cursor_over(stack.words, stack.size),
			.stack_limit = sizeof stack.words,
		};

		depth = collector_unwind(collector, program, &sample, frames, USER_STACK_DEPTH,
					 &whole);
	}
	return (struct lock_site){ link_frames(collector, program, MODE_USER, frames, depth, whole),
				   program };
}

struct lock_site callers_find(const struct instruments *instruments, struct collector *collector,
			      const struct lock_key *key)
{
	if (key->flags & LOCK_FLAG_FUTEX)
		return find_user_site(instruments, collector, key);
	return (struct lock_site){ .frame = find_kernel_site(instruments, collector, key) };
}
