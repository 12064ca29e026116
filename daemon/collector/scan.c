/* Learning of processes from procfs, where no record tells of them. */
#include "daemon/collector/collector_state.h"
#include "daemon/process/descent.h"
#include "daemon/process/procfs.h"
#include "daemon/process/procfs_maps.h"
#include "lib/base/tasks.h"

struct known_birth {
	uint32_t key; /* a tid */
	uint32_t birth;
};

static void note_births(const struct processes *processes, struct table *births)
{
	TABLE_EACH(const struct process_entry, entry, &processes->by_pid) {
		((struct known_birth *)table_upsert(births, &entry->key, NULL))->birth =
			entry->process->birth;
		TABLE_EACH(const struct thread, thread, &entry->process->threads.by_tid)
			((struct known_birth *)table_upsert(births, &thread->key, NULL))->birth =
				thread->birth;
	}
}

/* A thread that ran before a pause is the same after it, and one that began meanwhile is new. */
static void restore_births(struct processes *processes, struct process *process,
			   const struct table *births)
{
	TABLE_EACH(struct thread, thread, &process->threads.by_tid) {
		const struct known_birth *known = table_find(births, &thread->key);

		thread->birth = known && procfs_start_time(thread->key) <= processes->slice_ended
					? known->birth
					: processes_next_birth(processes, thread->key);
		if (thread->key == process->pid)
			process->birth = thread->birth;
	}
}

void collector_prepare(struct collector *collector)
{
	namer_prepare(collector->namer);
	sandbox_prepare(collector->finder.sandbox);
	namer_wait(collector->namer, NULL);
	kernel_finish_reading(&collector->kernel);
}

void collector_scan(struct collector *collector, const number_list *targets, bool held)
{
	struct processes *processes = &collector->processes;
	AUTO(table_free) struct table births = TABLE_OF(struct known_birth);
	AUTO_VECTOR number_list all = { 0 };

	follow_wall_clock(collector);
	kernel_scan_generated(&collector->kernel);
	if (targets)
		descent_resume_targets(processes, targets, &all);
	else
		tasks_list_processes(&all);
	note_births(processes, &births);
	processes_free(processes);
	processes->targets_only = targets != NULL;
	VECTOR_EACH(pid, &all) {
		struct process *process = processes_add(processes, *pid);

		process->held = held;
		process->was_launched = *pid == processes->launched;
		if (!held)
			procfs_read_process(processes, process);
		if (births.count)
			restore_births(processes, process, &births);
	}
}

void collector_follow(struct collector *collector, uint32_t pid)
{
	struct processes *processes = &collector->processes;

	if (!processes_find(processes, pid))
		procfs_read_process(processes, processes_add(processes, pid));
}

void collector_list_targets(const struct collector *collector, number_list *pids)
{
	TABLE_EACH(const struct process_entry, entry, &collector->processes.by_pid)
		if (!entry->process->exited && procfs_start_time(entry->key))
			VECTOR_PUSH(pids, entry->key);
}
