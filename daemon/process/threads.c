#include "daemon/process/threads.h"

#include <stdio.h>

struct threads threads_empty(void)
{
	return (struct threads){ .by_tid = TABLE_OF(struct thread) };
}

void threads_free(struct threads *threads)
{
	table_free(&threads->by_tid);
	threads->running = 0;
}

struct thread *threads_add(struct threads *threads, uint32_t tid)
{
	bool added;
	struct thread *thread = table_upsert(&threads->by_tid, &tid, &added);

	threads->running += added || thread->ended;
	thread->ended = 0;
	return thread;
}

struct thread *threads_meet(struct threads *threads, uint32_t tid, uint64_t slice)
{
	bool added;
	struct thread *thread = table_upsert(&threads->by_tid, &tid, &added);

	if (added || thread->ended)
		thread->ended = slice;
	return thread;
}

void threads_end(struct threads *threads, uint32_t tid, uint64_t slice)
{
	struct thread *thread = table_find(&threads->by_tid, &tid);

	if (!thread)
		return;
	threads->running -= !thread->ended;
	thread->ended = slice;
}

void threads_forget_ended(struct threads *threads, uint64_t slice)
{
	for (uint32_t i = threads->by_tid.count; i-- && threads->by_tid.count > threads->running;) {
		const struct thread thread = *(struct thread *)table_at(&threads->by_tid, i);

		if (thread.ended && thread.ended < slice)
			table_remove(&threads->by_tid, &thread.key);
	}
}

void threads_forget_tasks(struct threads *threads)
{
	TABLE_EACH(struct thread, thread, &threads->by_tid)
		thread->task_slice = 0;
}

void thread_rename(struct thread *thread, const char *name)
{
	snprintf(thread->name, sizeof thread->name, "%s", name);
	thread->task_slice = 0;
}
