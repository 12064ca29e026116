/*
 * A runtime names code that is in no ELF file, such as what a JIT compiler generates. Each is a
 * folder that defines one struct runtime_type, and one line in daemon/runtimes/registry/runtimes.c.
 *
 * A runtime has one pointer of state for each program that is running. It is NULL until the runtime
 * sets it, and is handed to `end_program` at the program's exec or exit. Every operation runs on
 * the thread that handles records, and times are those of the records.
 */
#pragma once

#include "daemon/process/finder.h"

/* What the collector offers to its runtimes. It outlives them. */
struct runtime_host {
	const struct finder *finder; /* leads to the processes, their files and the sandbox */
	const struct run *run;
	struct warnings *warnings;
};

/* The first member of a runtime's own struct, which is shared by all processes. */
struct runtime {
	const struct runtime_host *host;
};

typedef VECTOR(struct place) place_list;

struct runtime_type {
	size_t size; /* of the runtime's own struct, which starts as zeroes */

	/* Sees each new executable mapping. True for one that only marks a file of the runtime's.
	 */
	bool (*note_map)(struct runtime *runtime, void **state, struct map_source *source);
	/* False if the address is not in this runtime's code. The name lasts until the next call.
	 */
	bool (*find_place)(struct runtime *runtime, void **state, const struct process *process,
			   uint64_t address, int64_t time, struct place *place);
	/* Appends the names that have become known for places that were returned without one. */
	void (*add_late_names)(void *state, const struct process *process, int64_t time,
			       place_list *places);
	void (*end_program)(void *state);
};
