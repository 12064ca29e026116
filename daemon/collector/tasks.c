/* From ids to the tasks of the slice. */
#include "daemon/collector/attribution.h"
#include "daemon/collector/collector_state.h"
#include "daemon/process/procfs.h"

/* The kernel's name for the idle task. */
#define IDLE_NAME "swapper"

static struct tally_task describe_process(struct collector *collector, struct process *process,
					  struct tally_task task)
{
	task.executable = TALLY_NONE;
	if (!process)
		return task;
	if (process->executable)
		task.executable =
			slice_image(&collector->slice, finder_binary(&collector->finder, process,
								     process->executable));
	if (!process->command && collector->processes.live && !process->exited)
		procfs_read_command(&collector->processes, process);
	if (process->command) {
		task.command = process->command->name;
		task.command_line = process->command->line;
	}
	if (!process->pid && collector->zero_is_idle)
		task.command = task.thread = IDLE_NAME;
	task.process_birth = process->birth;
	process->was_counted = true;
	return task;
}

/*
 * Makes a task from a known one, with another CPU, state or waker. The known task's text is already
 * in the slice's pool, so a long command line need not be hashed again.
 */
static uint32_t vary_task(struct tally *tally, uint32_t known, const struct tally_task *ids)
{
	struct tally_task task = *tally_task(tally, known);

	if (task.cpu == ids->cpu && task.state == ids->state && !task.waker && !ids->waker &&
	    task.waker_tgid == ids->waker_tgid && task.waker_tid == ids->waker_tid)
		return known;
	task.cpu = ids->cpu;
	task.state = ids->state;
	task.waker = ids->waker && *ids->waker ? pool_intern(&tally->strings, ids->waker) : NULL;
	task.waker_tgid = ids->waker_tgid;
	task.waker_tid = ids->waker_tid;
	return table_intern(&tally->tasks, &task, NULL);
}

uint32_t collector_describe_task(struct collector *collector, struct process *program,
				 struct tally_task ids)
{
	struct slice *slice = &collector->slice;

	if (!program || ids.tid == TALLY_NONE || ids.tgid == TALLY_NONE)
		return tally_add_task(&slice->tally, describe_process(collector, program, ids));
	struct thread *thread =
		threads_meet(&program->threads, ids.tid, collector->processes.slice);

	if (thread->task_slice == slice->serial)
		return thread->task = vary_task(&slice->tally, thread->task, &ids);
	if (!*thread->name && collector->processes.live && !program->exited)
		procfs_read_thread_name(program->pid, thread);
	ids.thread = *thread->name ? thread->name : ids.thread;
	ids.thread_birth = thread->birth;
	thread->task = tally_add_task(&slice->tally, describe_process(collector, program, ids));
	thread->task_slice = slice->serial;
	return thread->task;
}

void collector_keep_command_lines(struct collector *collector, bool of_all, uint32_t launched)
{
	collector->processes.keeps_all_lines = of_all;
	collector->processes.launched = launched;
}
