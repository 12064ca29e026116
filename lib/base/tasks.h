/* The ids of running processes and threads, from procfs. */
#pragma once

#include "lib/base/parse.h"

/* Each appends; a process that is gone has none. */
void tasks_list_processes(number_list *pids);
void tasks_list_threads(uint32_t pid, number_list *tids);

/* The inode of our PID namespace, or 0 in the first one, from which every task can be seen. */
uint32_t tasks_pid_namespace(void);
