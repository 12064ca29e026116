/*
 * The table of processes, and what fork, exec, map and exit records do to it.
 *
 * A process outlives its exit by a slice or two, because samples and other sources' figures about
 * it may still arrive. One that has forked children with generated code is kept for as long as they
 * need its listing of that code.
 */
#include "daemon/process/process.h"

#include <errno.h>
#include <signal.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "daemon/process/moved_code.h"

enum {
	MOST_MAPPINGS = 1 << 16, /* the kernel's usual limit; past it, most are long unmapped */
	SWEEP_SLICES = 30,
};

void processes_init(struct processes *processes)
{
	*processes = (struct processes){ .by_pid = TABLE_OF(struct process_entry), .slice = 1 };
}

static void end_program(const struct processes *processes, struct process *process)
{
	if (processes->retire)
		processes->retire(processes->context, process);
	address_map_free(&process->maps);
	threads_free(&process->threads);
}

/* With the programs that it ran before. Accepts NULL. */
static void free_process(const struct processes *processes, struct process *process)
{
	while (process) {
		struct process *former = process->former;

		end_program(processes, process);
		map_source_release(process->executable);
		command_release(process->command);
		VECTOR_FREE(&process->heirs);
		free(process);
		process = former;
	}
}

/*
 * Unlinks a process from its parent. Returns the parent if that was kept only for this child, and
 * must now be freed.
 */
static struct process *leave_parent(struct process *process)
{
	struct process *parent = TAKE(process->forked_from);

	for (size_t i = parent ? parent->heirs.count : 0; i--;) {
		if (parent->heirs.items[i] == process) {
			parent->heirs.items[i] = parent->heirs.items[--parent->heirs.count];
			break;
		}
	}
	return parent && parent->forgotten && !parent->heirs.count ? parent : NULL;
}

static void free_with_ancestors(const struct processes *processes, struct process *process)
{
	while (process) {
		struct process *parent = leave_parent(process);

		free_process(processes, process);
		process = parent;
	}
}

static void forget(struct processes *processes, struct process *process)
{
	table_remove(&processes->by_pid, &process->pid);
	process->forgotten = true;
	if (!process->heirs.count)
		free_with_ancestors(processes, process);
}

void process_inherit_code(struct process *process, struct process *parent)
{
	uint32_t generations = 0;

	for (const struct process *elder = parent; elder; elder = elder->forked_from)
		if (elder == process || ++generations > MOST_FORK_GENERATIONS)
			return;
	process->forked_from = parent;
	VECTOR_PUSH(&parent->heirs, process);
}

/* After an exec, a process no longer shares generated code with its parent or its children. */
static void leave_family(const struct processes *processes, struct process *process)
{
	free_with_ancestors(processes, leave_parent(process));
	VECTOR_EACH(heir, &process->heirs)
		(*heir)->forked_from = NULL;
	process->heirs.count = 0;
	process->parent_sought = true;
}

static bool has_generated_code(const struct process *process)
{
	VECTOR_EACH(mapping, &process->maps)
		if (mapping->source->kind == IMAGE_JIT || mapping->source->deleted)
			return true;
	return false;
}

static void keep_former(const struct processes *processes, struct process *process)
{
	struct process *former = xcalloc(1, sizeof *former);

	*former = (struct process){ .pid = process->pid,
				    .parent_pid = process->parent_pid,
				    .started = process->started,
				    .began = process->began,
				    .executable = map_source_hold(process->executable),
				    .birth = process->birth,
				    .command = command_hold(process->command),
				    .threads = process->threads,
				    .exited = processes->slice,
				    .former = process->former };
	address_map_copy(&former->maps, &process->maps);
	process->threads = threads_empty();
	process->former = former;
}

static struct process *process_at(const struct processes *processes, uint32_t index)
{
	return ((const struct process_entry *)table_at(&processes->by_pid, index))->process;
}

void processes_free(struct processes *processes)
{
	while (processes->by_pid.count)
		forget(processes, process_at(processes, processes->by_pid.count - 1));
	table_free(&processes->by_pid);
}

struct process *processes_find(const struct processes *processes, uint32_t pid)
{
	const struct process_entry *entry = table_find(&processes->by_pid, &pid);

	return entry ? entry->process : NULL;
}

struct process *processes_find_at(const struct processes *processes, uint32_t pid, int64_t time)
{
	struct process *process = processes_find(processes, pid);

	while (process && time < process->began)
		process = process->former;
	return process;
}

struct process *processes_add(struct processes *processes, uint32_t pid)
{
	struct process_entry *entry = table_upsert(&processes->by_pid, &pid, NULL);

	if (!entry->process) {
		entry->process = xcalloc(1, sizeof *entry->process);
		*entry->process = (struct process){ .pid = pid,
						    .awaiting_executable = true,
						    .threads = threads_empty() };
		process_add_thread(entry->process, pid);
	}
	return entry->process;
}

struct process *processes_meet(struct processes *processes, uint32_t pid)
{
	return processes->targets_only ? processes_find(processes, pid)
				       : processes_add(processes, pid);
}

uint32_t processes_next_birth(struct processes *processes, uint32_t id)
{
	return ++processes->births[id % BIRTH_COUNTERS];
}

bool processes_keep_line(const struct processes *processes, const struct process *process)
{
	return processes->keeps_all_lines || process->was_launched;
}

void process_set_command(struct process *process, struct command *command)
{
	command_release(process->command);
	process->command = command;
	threads_forget_tasks(&process->threads);
}

struct thread *process_add_thread(struct process *process, uint32_t tid)
{
	struct thread *thread = threads_add(&process->threads, tid);

	if (tid == process->pid)
		thread->birth = process->birth;
	process->exited = 0;
	return thread;
}

/* The kernel cuts a name short, but the program's file has all of it. */
static void complete_name(struct process *process, const char *program)
{
	const struct command *command = process->command;

	if (command && strlen(command->name) == COMM_SIZE - 1 && strlen(program) >= COMM_SIZE &&
	    comm_matches(command->name, program))
		process_set_command(process, command_new(program, command->line));
}

static void set_executable(struct process *process, struct map_source *source)
{
	map_source_hold(source);
	map_source_release(process->executable);
	process->executable = source;
	process->awaiting_executable = !source;
	process->in_exec = false;
	threads_forget_tasks(&process->threads);
	if (source)
		complete_name(process, text_base_name(source->path));
}

/* A thread starts with the name of the thread that made it. */
static void start_thread(struct process *process, const struct process *parent,
			 const struct record *record, uint32_t birth)
{
	const struct thread *maker =
		parent ? table_find(&parent->threads.by_tid, &record->fork.parent_tid) : NULL;
	const struct thread inherited = maker ? *maker : (struct thread){ 0 };
	struct thread *thread = process_add_thread(process, record->tid);

	thread->birth = birth;
	thread_rename(thread, inherited.name);
}

void processes_fork(struct processes *processes, const struct record *record, int64_t now)
{
	struct process *parent = processes_find(processes, record->fork.parent_pid);
	struct process *process = processes_find(processes, record->pid);

	if (record->pid == record->fork.parent_pid || record->pid != record->tid) {
		process = processes_meet(processes, record->pid);
		if (process)
			start_thread(process, process, record,
				     processes_next_birth(processes, record->tid));
		return;
	}
	/* Whoever had this pid before is gone, whether or not its exit was seen. */
	if (process)
		forget(processes, process);
	if (!parent && processes->targets_only)
		return;
	process = processes_add(processes, record->pid);
	process->parent_pid = record->fork.parent_pid;
	process->started = record->fork.copies_maps ? now : 0;
	process->began = record->time;
	process->birth = processes_next_birth(processes, record->pid);
	start_thread(process, parent, record, process->birth);
	if (!parent || !record->fork.copies_maps)
		return;
	process->command = command_hold(parent->command);
	process->was_launched = parent->was_launched;
	address_map_copy(&process->maps, &parent->maps);
	set_executable(process, parent->executable);
	process->losses = parent->losses;
	process->forked = record->time;
	process->parent_sought = true;
	if (has_generated_code(parent))
		process_inherit_code(process, parent);
}

/* `#!/usr/bin/env bash` takes two execs, and only the first is named after the script. */
static bool is_env_for_script(const struct process *process)
{
	return process->executable && !strcmp(text_base_name(process->executable->path), "env") &&
	       process->command && strcmp(process->command->name, "env") != 0;
}

static void name_command(const struct processes *processes, struct process *process,
			 const struct record *exec)
{
	const struct command *found = exec->comm.command;
	const char *name = found ? found->name : exec->comm.name;

	if (!strcmp(name, exec->comm.name) && is_env_for_script(process))
		name = process->command->name;
	process_set_command(process,
			    command_new(name, found && processes_keep_line(processes, process)
						      ? found->line
						      : NULL));
}

/* A kernel thread has no other name, and a recording names its old processes in this way. */
static bool takes_thread_name(const struct processes *processes, const struct process *process)
{
	return processes->live
		       ? process->command && !process->executable && !process->in_exec
		       : !process->command || !process->executable || !processes->marks_execs;
}

void processes_comm(struct processes *processes, const struct record *record, int64_t now)
{
	struct process *process = processes_meet(processes, record->pid);

	if (!process)
		return;
	/* The old executable stays until the new one is mapped. */
	if (record->comm.exec) {
		if (processes->keeps_former)
			keep_former(processes, process);
		end_program(processes, process);
		leave_family(processes, process);
		name_command(processes, process, record);
		processes->marks_execs = true;
		process->started = now;
		process->began = record->time;
		process->awaiting_executable = process->in_exec = true;
		process->held = false;
		process->losses = processes->losses;
	} else if (record->pid == record->tid && takes_thread_name(processes, process)) {
		process_set_command(process, command_new(record->comm.name, NULL));
	}
	thread_rename(process_add_thread(process, record->tid), record->comm.name);
}

void processes_exit(struct processes *processes, const struct record *record)
{
	struct process *process = processes_find(processes, record->pid);

	if (!process)
		return;
	threads_end(&process->threads, record->tid, processes->slice);
	if (!process->threads.running)
		process->exited = processes->slice;
}

static bool is_named_after(const struct process *process, const struct map_source *source)
{
	return process->command &&
	       comm_matches(process->command->name, text_base_name(source->path));
}

/*
 * Whether a mapping is of the process's own program. That is normally the first file mapped after
 * an exec. In a recording the file's name decides too, because the maps of processes that were
 * already running are listed by address, and old kernels do not mark an exec.
 */
static bool is_executable(const struct processes *processes, const struct process *process,
			  const struct map_source *source)
{
	if (source->kind != IMAGE_FILE || source->path[0] != '/')
		return false;
	return process->awaiting_executable ||
	       (!processes->live && is_named_after(process, source) &&
		!is_named_after(process, process->executable));
}

static bool displaces_file(const struct process *process, const struct map_source *source)
{
	const struct mapping *before = address_map_before(&process->maps, source->end - 1);

	return before && before->end > source->start && before->source->kind == IMAGE_FILE &&
	       strcmp(before->source->path, source->path) != 0;
}

static void put_mapping(const struct processes *processes, struct process *process,
			struct mapping mapping)
{
	AUTO(address_map_free) address_map copies = { 0 };

	moved_code_find(processes, process, mapping.source, &copies);
	address_map_put(&process->maps, mapping);
	VECTOR_EACH(copy, &copies)
		address_map_put(&process->maps, *copy);
	if (mapping.source->listed)
		moved_code_fill_hole(processes, process, &mapping);
}

void process_map(const struct processes *processes, struct process *process,
		 struct map_source *source, uint64_t offset)
{
	if (process->maps.count >= MOST_MAPPINGS) {
		address_map_free(&process->maps);
		process->losses = processes->losses - 1;
	}
	if (processes->keeps_former && displaces_file(process, source))
		source->displaced = processes->slice;
	source->mapped_by = process->pid;
	put_mapping(processes, process,
		    (struct mapping){ source->start, source->end, offset, source });
	const bool marker =
		processes->note_map && processes->note_map(processes->context, process, source);

	if (!marker && is_executable(processes, process, source))
		set_executable(process, source);
}

/* Exit records can be lost, and a process that is first met while it dies has none to come. */
static bool has_vanished(const struct process *process)
{
	return process->pid && process->pid <= INT32_MAX && kill((pid_t)process->pid, 0) &&
	       errno == ESRCH;
}

static void end_vanished_threads(const struct processes *processes, struct process *process)
{
	TABLE_EACH(const struct thread, thread, &process->threads.by_tid)
		if (!thread->ended && syscall(SYS_tgkill, process->pid, thread->key, 0) &&
		    errno == ESRCH)
			threads_end(&process->threads, thread->key, processes->slice);
}

static void forget_old_programs(const struct processes *processes, struct process *process)
{
	while (process->former && process->former->exited == processes->slice)
		process = process->former;
	free_process(processes, TAKE(process->former));
}

void processes_end_slice(struct processes *processes, int64_t now)
{
	const bool sweep = processes->live && processes->slice % SWEEP_SLICES == 0;

	for (uint32_t i = processes->by_pid.count; i--;) {
		struct process *process = process_at(processes, i);

		forget_old_programs(processes, process);
		threads_forget_ended(&process->threads, processes->slice);
		if (sweep && processes->losses_swept != processes->losses)
			end_vanished_threads(processes, process);
		if (process->exited && process->exited < processes->slice)
			forget(processes, process);
		else if (sweep && !process->exited && has_vanished(process))
			process->exited = processes->slice;
	}
	if (sweep)
		processes->losses_swept = processes->losses;
	processes->slice++;
	processes->slice_ended = now;
}
