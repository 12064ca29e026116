#include "daemon/sources/waits/causes.h"

#include <fnmatch.h>
#include <inttypes.h>
#include <sys/syscall.h>

#include "lib/config/wait_names.h"

/* The numbers of labels, past those of the system calls. */
enum {
	MOST_CALLS = 1000,
	LABEL_UNSEEN = MOST_CALLS,
	LABEL_NO_CALL,
};

/* clang-format off */
#define CALL(name, state) { #name, SYS_##name, STATE_##state }

static const struct system_call {
	const char *name;
	int64_t number;
	enum task_state state;
} calls[] = {
	CALL(futex, LOCK), CALL(flock, LOCK), CALL(fcntl, LOCK), CALL(semop, LOCK),
	CALL(semtimedop, LOCK), CALL(mmap, LOCK), CALL(munmap, LOCK), CALL(mprotect, LOCK),

	CALL(nanosleep, SLEEPING), CALL(clock_nanosleep, SLEEPING), CALL(wait4, SLEEPING),
	CALL(waitid, SLEEPING), CALL(rt_sigsuspend, SLEEPING), CALL(rt_sigtimedwait, SLEEPING),
	CALL(restart_syscall, SLEEPING), CALL(clone, SLEEPING), CALL(sched_yield, SLEEPING),

	CALL(read, IO), CALL(readv, IO), CALL(pread64, IO), CALL(preadv, IO), CALL(preadv2, IO),
	CALL(write, IO), CALL(writev, IO), CALL(pwrite64, IO), CALL(pwritev, IO), CALL(pwritev2, IO),
	CALL(recvfrom, IO), CALL(recvmsg, IO), CALL(recvmmsg, IO), CALL(sendto, IO),
	CALL(sendmsg, IO), CALL(sendmmsg, IO), CALL(sendfile, IO), CALL(splice, IO),
	CALL(copy_file_range, IO), CALL(accept, IO), CALL(accept4, IO), CALL(connect, IO),
	CALL(ppoll, IO), CALL(pselect6, IO), CALL(epoll_pwait, IO), CALL(io_getevents, IO),
	CALL(io_submit, IO), CALL(io_uring_enter, IO), CALL(fsync, IO), CALL(fdatasync, IO),
	CALL(sync, IO), CALL(syncfs, IO), CALL(sync_file_range, IO), CALL(msync, IO),
	CALL(fallocate, IO), CALL(ftruncate, IO), CALL(openat, IO), CALL(close, IO),
	CALL(getdents64, IO), CALL(newfstatat, IO), CALL(statx, IO), CALL(unlinkat, IO),
	CALL(renameat, IO), CALL(mkdirat, IO), CALL(execve, IO), CALL(ioctl, IO),
	CALL(msgrcv, IO), CALL(msgsnd, IO), CALL(mq_timedreceive, IO), CALL(mq_timedsend, IO),
	{ "epoll_pwait2", 441, STATE_IO }, { "futex_waitv", 449, STATE_LOCK },
#ifdef __x86_64__
	CALL(poll, IO), CALL(select, IO), CALL(epoll_wait, IO), CALL(open, IO), CALL(unlink, IO),
	CALL(rename, IO), CALL(mkdir, IO), CALL(pause, SLEEPING), CALL(vfork, SLEEPING),
#endif
};

/* Kernel functions that say more than the system call does. The innermost one decides. */
static const struct kernel_wait {
	const char *pattern;
	enum task_state state;
} kernel_waits[] = {
	{ "io_schedule*", STATE_IO }, { "folio_wait*", STATE_IO }, { "wait_on_page*", STATE_IO },
	{ "jbd2_*wait*", STATE_IO }, { "*mutex_lock*", STATE_LOCK }, { "rwsem_down*", STATE_LOCK },
	{ "futex_wait*", STATE_LOCK }, { "handle_mm_fault", STATE_IO },
	/* A system call that ends in a jump leaves no frame of its own. */
	{ "vfs_*", STATE_IO }, { "*sock_*msg*", STATE_IO }, { "*_accept*", STATE_IO },
	{ "ep_poll", STATE_IO }, { "do_epoll_*wait", STATE_IO }, { "*do_select", STATE_IO },
	{ "*sys_select", STATE_IO }, { "*_connect", STATE_IO }, { "*fsync*", STATE_IO },
	{ "*do_semtimedop", STATE_LOCK }, { "*_setlk*", STATE_LOCK }, { "do_futex", STATE_LOCK },
};

static const char *const scheduler_functions[] = {
	"__schedule", "schedule", "schedule_*", "io_schedule*", "preempt_schedule*", "*cond_resched*",
	"do_nanosleep", "*perf_*", "prepare_task_switch*", "context_switch*",
};
/* clang-format on */

static bool is_kernel(const struct place *frame)
{
	return frame->binary->kind == IMAGE_KERNEL || frame->binary->kind == IMAGE_MODULE;
}

static bool is_scheduler(const struct place *frame)
{
	for (size_t i = 0; frame->symbol.name && i < COUNT_OF(scheduler_functions); i++)
		if (!fnmatch(scheduler_functions[i], frame->symbol.name, 0))
			return is_kernel(frame);
	return false;
}

static const struct system_call *find_call(int64_t number, const char *name)
{
	for (const struct system_call *call = calls; call < calls + COUNT_OF(calls); call++)
		if (name ? !strcmp(call->name, name) : call->number == number)
			return call;
	return NULL;
}

/* STATE_RUNNING if the function says nothing. */
static enum task_state state_in_kernel(const char *function)
{
	const char *entry = strstr(function, "sys_");
	const struct system_call *call = entry ? find_call(0, entry + strlen("sys_")) : NULL;

	for (size_t i = 0; i < COUNT_OF(kernel_waits); i++)
		if (!fnmatch(kernel_waits[i].pattern, function, 0))
			return kernel_waits[i].state;
	return call ? call->state : STATE_RUNNING;
}

/* The kernel sees a futex or a descriptor. Only the callers tell what the program means by it. */
static enum task_state classify(struct kept_stacks *stacks, const struct kept_stack *stack,
				struct blocking_call call)
{
	const struct system_call *known = find_call(call.number, NULL);
	enum task_state state = STATE_RUNNING;
	struct wait_names names = { 0 };
	uint32_t level = 0;

	for (; level < stack->depth && is_kernel(&stack->frames[level]); level++)
		if (state == STATE_RUNNING && stack->frames[level].symbol.name)
			state = state_in_kernel(stack->frames[level].symbol.name);
	if (state == STATE_RUNNING && known)
		state = known->state;
	/* Outside a system call, a thread mostly waits for a page. */
	if (state == STATE_RUNNING)
		return !level && call.number == NO_SYSTEM_CALL ? STATE_IO : STATE_SLEEPING;
	for (; level < stack->depth; level++)
		wait_names_add(&names, stack->frames[level].binary->path,
			       kept_stack_symbol(stacks, &stack->frames[level]));
	if (wait_is_contention(names.purpose))
		return STATE_LOCK;
	return state == STATE_LOCK && (call.joins || names.purpose) ? STATE_SLEEPING : state;
}

static struct kept_stack *end_in_call(struct kept_stacks *stacks, int64_t number)
{
	const struct system_call *call = find_call(number, NULL);
	const bool is_call = number >= 0 && number < MOST_CALLS;
	AUTO_FREE char *name = call      ? xasprintf("sys_%s", call->name)
			       : is_call ? xasprintf("sys_%" PRId64, number)
					 : xstrdup("[page fault or stop]");

	kept_stacks_add_label(stacks, is_call ? (uint32_t)number : LABEL_NO_CALL, name);
	return kept_stacks_end(stacks);
}

struct kept_stack *cause_keep(struct kept_stacks *stacks, struct blocking_call call)
{
	struct kept_stack *whole = kept_stacks_end(stacks), *stack;
	size_t dropped = 0;

	if (!whole->note)
		whole->note = classify(stacks, whole, call);
	while (dropped + 1 < whole->depth && is_scheduler(&whole->frames[dropped]))
		dropped++;
	if (is_kernel(whole->frames)) {
		VECTOR_SPLICE(&stacks->frames, 0, dropped, 0);
		stack = kept_stacks_end(stacks);
	} else {
		stack = end_in_call(stacks, call.number);
	}
	stack->note = whole->note;
	return stack;
}

static size_t user_depth(const struct kept_stacks *stacks, const struct place *frames, size_t depth)
{
	while (depth && (is_kernel(frames) || frames->binary == stacks->labels)) {
		frames++;
		depth--;
	}
	return depth;
}

bool cause_reaches_further(const struct kept_stacks *stacks, const struct kept_stack *stack)
{
	return !stacks->whole && (stack->whole || user_depth(stacks, stack->frames, stack->depth) >
							  user_depth(stacks, stacks->frames.items,
								     stacks->frames.count));
}

struct kept_stack *cause_unseen(struct kept_stacks *stacks, const struct kept_stack *near)
{
	kept_stacks_begin_with(stacks, near);
	kept_stacks_add_label(stacks, LABEL_UNSEEN, "[unseen wait]");
	struct kept_stack *stack = kept_stacks_end(stacks);

	stack->note = STATE_SLEEPING;
	return stack;
}

enum task_state cause_state(const struct kept_stack *stack)
{
	return (enum task_state)stack->note;
}
