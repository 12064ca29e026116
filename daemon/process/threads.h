/* The threads of one process. */
#pragma once

#include "daemon/process/command.h"
#include "lib/base/table.h"

struct thread {
	uint32_t key;         /* its tid */
	uint32_t birth;       /* as in struct tally_task */
	char name[COMM_SIZE]; /* empty if unknown */
	/*
	 * 0 while it is known to be running. Otherwise the last slice in which it was heard of: the
	 * kernel announces an exit while the thread still has work to do.
	 */
	uint64_t ended;
	/* The last task that it was counted as, to save looking it up. */
	uint64_t task_slice;
	uint32_t task;
};

/* Any change may move the entries. */
struct threads {
	struct table by_tid;
	uint32_t running;
};

struct threads threads_empty(void);
void threads_free(struct threads *threads);

/* Finds or adds the thread, and takes it to be running. */
struct thread *threads_add(struct threads *threads, uint32_t tid);
/* Finds or adds the thread that a sample names, which does not show that an exit is to come. */
struct thread *threads_meet(struct threads *threads, uint32_t tid, uint64_t slice);
void threads_end(struct threads *threads, uint32_t tid, uint64_t slice);
/* Forgets those that were last heard of before the slice. */
void threads_forget_ended(struct threads *threads, uint64_t slice);
/* For when the tasks that they were counted as no longer describe them. */
void threads_forget_tasks(struct threads *threads);

void thread_rename(struct thread *thread, const char *name);
