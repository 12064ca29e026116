/* The target filter, for BPF programs. targets.h fills its maps. */
#pragma once

#include "daemon/sources/bpf/kernel.bpf.h"
#include "daemon/sources/bpf/target_scope.h"

enum {
	DEEPEST_NAMESPACE = 8
};

BPF_TABLE(target_scope, ARRAY, 1, __u32, struct target_scope);
BPF_TABLE(target_pids, HASH, 32768, __u32, __u8);

struct {
	__uint(type, BPF_MAP_TYPE_CGROUP_ARRAY);
	__uint(max_entries, 1);
	__uint(key_size, sizeof(__u32));
	__uint(value_size, sizeof(__u32));
} target_cgroup SEC(".maps");

static __always_inline __u32 id_in_namespace(const struct target_scope *scope,
					     const struct pid *pid)
{
	const __u32 deepest = BPF_CORE_READ(pid, level);
	const char *numbers = (const char *)pid + bpf_core_field_offset(pid->numbers);

	for (__u32 level = 1; level <= DEEPEST_NAMESPACE && level <= deepest; level++) {
		const struct upid *number =
			(const void *)(numbers + level * bpf_core_type_size(struct upid));

		if (BPF_CORE_READ(number, ns, ns.inum) == scope->pid_namespace)
			return BPF_CORE_READ(number, nr);
	}
	return 0;
}

/* The task's process id as the collector sees it; 0 if it cannot see the process. */
static __always_inline __u32 visible_pid(const struct target_scope *scope,
					 const struct task_struct *task)
{
	return scope->pid_namespace
		       ? id_in_namespace(scope, BPF_CORE_READ(task, group_leader, thread_pid))
		       : BPF_CORE_READ(task, tgid);
}

/* The same for its thread id. */
static __always_inline __u32 visible_tid(const struct target_scope *scope,
					 const struct task_struct *task)
{
	return scope->pid_namespace ? id_in_namespace(scope, BPF_CORE_READ(task, thread_pid))
				    : BPF_CORE_READ(task, pid);
}

/* Whether the running task is being profiled. If so, `pid` gets its process id. */
static __always_inline bool current_is_target(__u32 *pid)
{
	const struct target_scope *scope = only_entry(&target_scope);

	if (!scope)
		return false;
	const __u32 id = visible_pid(scope, (const void *)bpf_get_current_task());

	*pid = id;
	if (scope->filter == TARGET_CGROUP)
		return bpf_current_task_under_cgroup(&target_cgroup, 0) == 1;
	return scope->filter == TARGET_EVERYONE || bpf_map_lookup_elem(&target_pids, &id);
}
