#include "daemon/process/descent.h"

#include <inttypes.h>
#include <unistd.h>

#include "daemon/process/procfs.h"
#include "daemon/process/procfs_maps.h"
#include "lib/base/file.h"
#include "lib/base/tasks.h"

struct parentage {
	uint32_t key, parent;
};

/*
 * True only if that is sure. The kernel's list of a thread's children can skip some while others
 * exit, but it is never wrongly empty. Not every kernel has it.
 */
static bool is_childless(uint32_t pid)
{
	AUTO_FREE char *path = xasprintf("/proc/%" PRIu32 "/task/%" PRIu32 "/children", pid, pid);
	AUTO(buffer_free) struct buffer children = { 0 };
	AUTO_VECTOR number_list threads = { 0 };

	tasks_list_threads(pid, &threads);
	return threads.count == 1 && file_read(path, 1, &children, NULL) && !children.size;
}

void descent_list_family(const number_list *targets, number_list *pids)
{
	AUTO(table_free) struct table parents = TABLE_OF(struct parentage);
	AUTO(table_free) struct table roots = TABLE_SET_OF(uint32_t);
	AUTO_VECTOR number_list all = { 0 };
	const uint32_t self = (uint32_t)getpid();
	struct procfs_status status;

	VECTOR_EACH(pid, targets) {
		table_intern(&roots, pid, NULL);
		VECTOR_PUSH(pids, *pid);
	}
	if (targets->count == 1 && is_childless(targets->items[0]))
		return;
	tasks_list_processes(&all);
	VECTOR_EACH(pid, &all)
		if (*pid != self && !table_find(&roots, pid) && procfs_status(*pid, &status))
			((struct parentage *)table_upsert(&parents, pid, NULL))->parent =
				status.parent_pid;
	TABLE_EACH(const struct parentage, process, &parents) {
		const struct parentage *oldest = process, *next;

		/* Pids can be reused while procfs is read, so the walk must not trust it to end. */
		for (uint32_t left = parents.count;
		     left && (next = table_find(&parents, &oldest->parent)); left--)
			oldest = next;
		if (table_find(&roots, &oldest->parent))
			VECTOR_PUSH(pids, process->key);
	}
}

/* A pid that started after the pause is no longer the process that was followed. */
static bool is_followed(const struct processes *processes, uint32_t pid)
{
	const int64_t paused = processes->slice_ended;
	struct procfs_status status;

	while (procfs_start_time(pid) > paused) {
		if (!procfs_status(pid, &status))
			return false;
		pid = status.parent_pid;
	}
	return processes_find(processes, pid) != NULL;
}

void descent_resume_targets(const struct processes *processes, const number_list *targets,
			    number_list *pids)
{
	AUTO_VECTOR number_list all = { 0 };

	if (!processes->targets_only) {
		descent_list_family(targets, pids);
		return;
	}
	tasks_list_processes(&all);
	VECTOR_EACH(pid, &all)
		if (is_followed(processes, *pid))
			VECTOR_PUSH(pids, *pid);
}

static const struct process *followed_ancestor(const struct processes *processes, uint32_t pid)
{
	const struct process *ancestor;
	struct procfs_status status;

	while (!(ancestor = processes_find(processes, pid))) {
		if (pid == (uint32_t)getpid() || !procfs_status(pid, &status))
			return NULL;
		pid = status.parent_pid;
	}
	return ancestor->exited ? NULL : ancestor;
}

void descent_adopt_children(struct processes *processes)
{
	AUTO_VECTOR number_list all = { 0 };

	if (!processes->targets_only || processes->losses_sought == processes->losses ||
	    processes->sought == processes->slice)
		return;
	processes->sought = processes->slice;
	processes->losses_sought = processes->losses;
	tasks_list_processes(&all);
	VECTOR_EACH(pid, &all) {
		const struct process *ancestor = followed_ancestor(processes, *pid);

		if (!ancestor || ancestor->pid == *pid)
			continue;
		struct process *process = processes_add(processes, *pid);

		process->birth = processes_next_birth(processes, *pid);
		process->was_launched = ancestor->was_launched;
		procfs_read_process(processes, process);
	}
}
