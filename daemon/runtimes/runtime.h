/*
 * A runtime names code that is in no ELF file, such as what a JIT compiler generates, or adds the
 * functions of a language to the native frames that run them. Each is a folder that defines one
 * struct runtime_type, and one line in daemon/runtimes/registry/runtimes.c.
 *
 * A runtime has one pointer of state for each program that is running. It is NULL until the runtime
 * sets it, and is handed to `end_program` at the program's exec or exit. Every operation runs on
 * the thread that handles records, and times are those of the records.
 */
#pragma once

#include "daemon/process/finder.h"
#include "daemon/runtimes/native_frame.h"
#include "daemon/runtimes/stack_timing.h"

/* The way to a BPF program that copies a language's frames along with each sample. */
struct capture_channel {
	int requests;   /* the descriptor of its map */
	int64_t wanted; /* when a runtime last had a use for it */
};

/* What the collector offers to its runtimes. It outlives them. */
struct runtime_host {
	struct finder *finder; /* leads to the processes, their files and the sandbox */
	const struct run *run;
	struct warnings *warnings;
	struct capture_channel *captures; /* or NULL */
};

/* The first member of a runtime's own struct, which is shared by all processes. */
struct runtime {
	const struct runtime_host *host;
};

typedef VECTOR(struct place) place_list;

/* A sample's user stack, innermost frame first. */
struct native_stack {
	const struct record *record; /* has the thread, the time and the copy of the stack */
	const uint64_t *addresses;   /* each lies inside its instruction */
	const struct native_frame *frames;
	uint32_t depth;
};

/* A function of the user's language, in an image of kind IMAGE_SOURCE. */
struct source_call {
	struct place place; /* with no binary, a gap: its callers could not be trusted */
	uint32_t runner;    /* the native frame that runs it */
};

typedef VECTOR(struct source_call) source_calls;

/* Any operation but `end_program` may be NULL. A child of a fork starts with no state. */
struct runtime_type {
	size_t size; /* of the runtime's own struct, which starts as zeroes */

	/*
	 * Sees each new executable mapping. True for one that only marks a file of the runtime's.
	 */
	bool (*note_map)(struct runtime *runtime, void **state, struct map_source *source);
	/* Hears each time that the process maps memory for generated code. */
	void (*note_generating)(struct runtime *runtime, void **state,
				const struct process *process);
	/*
	 * False if the address is not in this runtime's code. The name lasts until the next call.
	 */
	bool (*find_place)(struct runtime *runtime, void **state, const struct process *process,
			   uint64_t address, int64_t time, struct place *place);
	/* Appends the names that have become known for places that were returned without one. */
	void (*add_late_names)(void *state, const struct process *process, int64_t time,
			       place_list *places);
	/* Whether add_source_calls applies. This is asked for every stack, so it must be quick. */
	bool (*runs_source)(struct runtime *runtime, void **state, const struct process *process);
	/* If `runs_source`, sees each sample that has a capture, even one that is not counted. */
	void (*note_capture)(void *state, const struct record *record);
	/* Appends the calls, innermost first. Their names last until the next stack. */
	struct stack_timing (*add_source_calls)(void *state, const struct process *process,
						const struct native_stack *stack,
						source_calls *calls);
	/* Asked if `runs_source`, before add_source_calls. False if the code is not its own. */
	bool (*find_caller)(void *state, const struct process *process, int64_t time,
			    const struct generated_frame *frame, struct generated_caller *caller);
	/* For a sample with no stack: may put the source function in place of the native one. */
	void (*find_source_leaf)(void *state, const struct process *process,
				 const struct record *record, struct place *place);
	void (*end_program)(void *state);
	/* Frees what the runtime's own struct holds, after every program has ended. */
	void (*finish)(struct runtime *runtime);
};
