/* What procfs says about a running process. */
#pragma once

#include <limits.h>

#include "daemon/process/process.h"

/* The text of /proc/PID/NAME. It lasts as long as `contents`, and is empty if it cannot be read. */
char *procfs_read_entry(uint32_t pid, const char *name, struct buffer *contents);
/* Where /proc/TID/exe leads. After a failure `path` is empty. */
bool procfs_read_executable(uint32_t tid, char path[PATH_MAX]);

/* A thread whose entries still describe the process: the leader's are empty once it has exited. */
uint32_t procfs_live_thread(uint32_t pid);

struct procfs_status {
	uint32_t tgid, parent_pid;
	uint32_t inner_pid; /* in its own PID namespace */
	uint32_t uid;
};

bool procfs_status(uint32_t pid, struct procfs_status *status);
/* Unix time, to within a clock tick; 0 if unknown. */
int64_t procfs_start_time(uint32_t pid);

/* Each leaves the name as it is if the thread or process is gone. */
void procfs_read_thread_name(uint32_t pid, struct thread *thread);
void procfs_read_command(const struct processes *processes, struct process *process);
/*
 * What an exec at a recent Unix time started, if it still runs and its arguments matter; or NULL.
 */
struct command *procfs_command_after_exec(const struct processes *processes,
					  const struct process *process, const char *comm,
					  int64_t time);
