/* The processes being profiled, kept in step with fork, exec, mmap and exit records. */
#pragma once

#include "daemon/process/address_map.h"
#include "daemon/process/threads.h"

enum {
	MOST_FORK_GENERATIONS = 8, /* that keep their ancestors for the names of generated code */
	BIRTH_COUNTERS = 1 << 14,
	MOST_RUNTIMES = 4
};

struct process {
	uint32_t pid, parent_pid;
	int64_t started; /* Unix time of its fork or exec; 0 if that was before collection */
	int64_t began;   /* the same by the records' clock */
	uint32_t birth;  /* as in struct tally_task */
	struct command *command; /* NULL if unknown */
	bool was_launched;       /* it is the launched command, or descends from it */
	bool was_counted;        /* it is one of a slice's tasks, or has been */
	address_map maps;
	struct map_source *executable; /* NULL in a kernel thread */
	bool awaiting_executable;      /* the next file that it maps is its program */
	bool in_exec;                  /* it awaits its program, and its exec has been seen */
	bool held; /* it is a launched command that is not sampled until its exec */
	struct threads threads;
	uint64_t exited;    /* the slice in which its last thread ended, or 0 */
	uint64_t maps_read; /* the slice in which procfs was last asked */
	int64_t user_read;  /* when procfs was last asked for its user, by the records' clock */
	bool was_root;      /* at that time */
	uint64_t losses;    /* processes.losses when its maps were last known to be right */
	void *runtime_states[MOST_RUNTIMES];
	struct process *former; /* as it was before an exec in this slice or the last, or NULL */

	/* A process that was forked with generated code keeps its parent, which lists that code. */
	struct process *forked_from;
	VECTOR(struct process *) heirs;
	int64_t forked;     /* when it was forked, by the records' clock */
	bool parent_sought; /* the search for `forked_from` is over */
	bool forgotten;     /* only its heirs still know it */
};

struct processes {
	struct table by_pid;
	bool live;
	bool targets_only; /* ignore all but those added and their descendants */
	bool keeps_former; /* for sources that report on a slice only at its end */
	bool marks_execs;  /* a record has shown that this kernel tells an exec from a renaming */
	bool keeps_all_lines; /* keep all command lines, not just the launched family's */
	uint32_t launched;    /* the pid of the launched command, or 0 */
	struct finder *finder;
	/*
	 * Ids share the counters. Each only grows, so no two holders of an id get the same birth.
	 */
	uint32_t births[BIRTH_COUNTERS];
	uint64_t slice;        /* counts from 1 */
	int64_t slice_ended;   /* when the last slice ended, in Unix time */
	uint64_t losses;       /* how often records have been lost */
	uint64_t losses_swept; /* `losses` when threads were last checked for unreported exits */
	uint64_t sought; /* the slice in which their unreported children were last looked for */
	uint64_t losses_sought; /* `losses` at that time */
	/* Hears of each program that ends, before its maps go. */
	void (*retire)(void *context, struct process *process);
	/*
	 * Hears of each mapping, and returns true for one that is only a marker and holds no code.
	 */
	bool (*note_map)(void *context, struct process *process, struct map_source *source);
	void *context;
};

struct process_entry {
	uint32_t key;
	struct process *process;
};

void processes_init(struct processes *processes);
void processes_free(struct processes *processes);

struct process *processes_find(const struct processes *processes, uint32_t pid);
/* The program that the pid ran at a recent time, by the records' clock. NULL if unknown. */
struct process *processes_find_at(const struct processes *processes, uint32_t pid, int64_t time);
struct process *processes_add(struct processes *processes, uint32_t pid);
/* Finds the process, and adds an unknown one unless only targets are followed. */
struct process *processes_meet(struct processes *processes, uint32_t pid);

/* `now` is the record's Unix time. */
void processes_fork(struct processes *processes, const struct record *record, int64_t now);
void processes_comm(struct processes *processes, const struct record *record, int64_t now);
void processes_exit(struct processes *processes, const struct record *record);
void process_map(const struct processes *processes, struct process *process,
		 struct map_source *source, uint64_t offset);

/* Returns a new birth for the next holder of a pid or tid. */
uint32_t processes_next_birth(struct processes *processes, uint32_t id);
bool processes_keep_line(const struct processes *processes, const struct process *process);
void process_inherit_code(struct process *process, struct process *parent);
/* Takes over the reference. */
void process_set_command(struct process *process, struct command *command);
struct thread *process_add_thread(struct process *process, uint32_t tid);
/* Ends the slice: forgets those that exited before it began. */
void processes_end_slice(struct processes *processes, int64_t now);
