/* Bringing a process's mappings and threads up to date from procfs. */
#pragma once

#include "daemon/process/process.h"

/* Replaces the process's maps with those it has now, if it has any, and adds its threads. */
void procfs_read_process(const struct processes *processes, struct process *process);
/*
 * Reads the maps again in order to place a sample at `address`. If the process has become another
 * program since the sample was taken, the maps that the records gave are kept.
 */
void procfs_explain_sample(const struct processes *processes, struct process *process,
			   uint64_t address);
