/* Keeps the list of target processes current: children join it, and the dead leave. */
#include "daemon/sources/bpf/targets.bpf.h"

SEC("tp_btf/sched_process_fork")
int follow_fork(const __u64 *arguments)
{
	const struct task_struct *child = (const void *)arguments[1];
	struct target_scope *scope = only_entry(&target_scope);
	const __u8 present = 1;
	__u32 parent;

	if (!scope || child->pid != child->tgid)
		return 0;
	const __u32 pid = visible_pid(scope, child);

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

SEC("tp_btf/sched_process_exit")
int follow_exit(const __u64 *arguments)
{
	const struct task_struct___exiting *task = (const void *)arguments[0];
	__u32 pid;

	if (!task->signal->live.counter && current_is_target(&pid))
		bpf_map_delete_elem(&target_pids, &pid);
	return 0;
}
