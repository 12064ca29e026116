#include "daemon/process/descent.h"

#include <unistd.h>

#include "daemon/process/procfs.h"
#include "lib/base/clock.h"
#include "lib/base/tasks.h"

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

	if (processes->targets_only)
		tasks_list_processes(&all);
	VECTOR_EACH(pid, processes->targets_only ? &all : targets)
		if (!processes->targets_only || is_followed(processes, *pid))
			VECTOR_PUSH(pids, *pid);
}

/* Children that a target had before it was attached to are not followed. */
static bool descends_from_target(const struct processes *processes, uint32_t pid)
{
	const int64_t since = processes->scanned - SECOND / sysconf(_SC_CLK_TCK);
	const struct process *ancestor;
	struct procfs_status status;

	while (!(ancestor = processes_find(processes, pid))) {
		if (procfs_start_time(pid) < since || !procfs_status(pid, &status))
			return false;
		pid = status.parent_pid;
	}
	return !ancestor->exited;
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
	VECTOR_EACH(pid, &all)
		if (!processes_find(processes, *pid) && descends_from_target(processes, *pid))
			procfs_read_process(processes, processes_add(processes, *pid));
}
