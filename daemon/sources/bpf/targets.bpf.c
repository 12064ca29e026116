/*
 * Keeps the list of target processes current: children join it, and the dead leave. Also holds the
 * filter that lets an event on a whole CPU sample the targets alone, and can copy their Python
 * frames.
 */
#include "daemon/sources/bpf/targets.bpf.h"

#if defined(__TARGET_ARCH_x86)
#include "daemon/sources/bpf/python.bpf.h"
#endif

/* A process that has announced its exit still has memory to free, which takes time. */
BPF_TABLE(exiting_pids, LRU_HASH, 4096, __u32, __u8);

static __always_inline bool is_sampled(void)
{
	__u32 pid = 0;

	return current_is_target(&pid) || bpf_map_lookup_elem(&exiting_pids, &pid);
}

/* The kernel drops a sample for which this returns 0, before it copies any of the stack. */
SEC("perf_event")
int keep_target_samples(void *context)
{
	(void)context;
	return is_sampled();
}

#if defined(__TARGET_ARCH_x86)
/* An event can have only one program. */
SEC("perf_event")
int python_and_target_samples(void *context)
{
	if (!is_sampled())
		return 0;
	capture_python(context);
	return 1;
}
#endif

/* These are raw tracepoints, since attaching typed ones needs all of the kernel's types. */
SEC("raw_tp/sched_process_fork")
int follow_fork(const __u64 *arguments)
{
	const struct task_struct *child = (const void *)arguments[1];
	struct target_scope *scope = only_entry(&target_scope);
	const __u8 present = 1;
	__u32 parent;

	if (!scope || BPF_CORE_READ(child, pid) != BPF_CORE_READ(child, tgid))
		return 0;
	const __u32 pid = visible_pid(scope, child);

	bpf_map_delete_elem(&exiting_pids, &pid);
	if (!current_is_target(&parent))
		bpf_map_delete_elem(&target_pids, &pid);
	else if (bpf_map_update_elem(&target_pids, &pid, &present, BPF_ANY))
		__sync_fetch_and_add(&scope->missed, 1);
	return 0;
}

struct signal_struct {
	struct {
		int counter;
	} live;
} KERNEL_STRUCT;

struct task_struct___exiting {
	struct signal_struct *signal;
} KERNEL_STRUCT;

SEC("raw_tp/sched_process_exit")
int follow_exit(const __u64 *arguments)
{
	const struct task_struct___exiting *task = (const void *)arguments[0];
	const __u8 present = 1;
	__u32 pid;

	if (BPF_CORE_READ(task, signal, live.counter) || !current_is_target(&pid))
		return 0;
	bpf_map_update_elem(&exiting_pids, &pid, &present, BPF_ANY);
	bpf_map_delete_elem(&target_pids, &pid);
	return 0;
}
