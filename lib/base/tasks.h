/* The ids of running processes and threads, from procfs. */
#pragma once

#include "lib/base/parse.h"

/* Each appends; a process that is gone has none. */
void tasks_list_processes(number_list *pids);
void tasks_list_threads(uint32_t pid, number_list *tids);
