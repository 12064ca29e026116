/* From addresses to images and tasks, for samples and for probes. */
#include <inttypes.h>

#include "daemon/collector_state.h"
#include "daemon/jit/jit.h"
#include "daemon/probe.h"
#include "daemon/procfs.h"

/* Only lost records or an mremap leave the maps wrong, and procfs is asked once a slice at most. */
static const struct mapping *find_mapping(struct collector *collector, struct process *process,
					  uint64_t address, bool sampled)
{
	const struct mapping *mapping = address_map_find(&process->maps, address);

	if ((mapping && process->losses == collector->processes.losses) ||
	    !collector->processes.live || !sampled || process->exited || !process->pid ||
	    process->maps_read == collector->processes.slice)
		return mapping;
	procfs_read_process(&collector->processes, process);
	return address_map_find(&process->maps, address);
}

static struct jit_code *generated_code(struct collector *collector, struct process *process)
{
	if (!process->jit) {
		AUTO_FREE char *identity =
			xasprintf("jit:%s:%" PRIu64, collector->run.uuid, collector->jits_made++);

		process->jit = jit_new(&collector->finder, process, identity, &collector->warnings);
	}
	return jit_follow(process->jit, &collector->finder, process, collector->time);
}

void name_generated_code(struct collector *collector, struct process *process)
{
	AUTO_VECTOR symbol_list symbols = { 0 };

	if (!process->jit || !jit_code_has_unnamed(jit_code_of(process->jit)))
		return;
	struct jit_code *code = jit_follow(process->jit, &collector->finder, process, INT64_MAX);

	jit_code_late_names(code, collector->time, &symbols);
	VECTOR_EACH(symbol, &symbols)
		slice_frame(&collector->slice,
			    &(struct place){ jit_code_binary(code), symbol->offset, *symbol },
			    TALLY_NONE);
}

/* A file may be overwritten as soon as its process ends, which can be before the slice does. */
static void preload_symbols(struct collector *collector, struct binary *binary)
{
	struct naming_job job = { binary_hold(binary), shared_file_hold(binary->file), { 0 } };

	binary->preloaded = true;
	namer_submit(collector->namer, &job, 1, false);
}

static struct place place_in_process(struct collector *collector, struct process *process,
				     uint64_t address, bool sampled)
{
	const struct mapping *mapping =
		process ? find_mapping(collector, process, address, sampled) : NULL;

	if (!mapping)
		return (struct place){ .binary = collector->unknown };
	struct map_source *source = mapping->source;
	struct binary *binary = source->kind == IMAGE_JIT
					? NULL
					: finder_binary(&collector->finder, process, source);

	if (source->kind == IMAGE_JIT || !binary)
		return jit_code_place(generated_code(collector, process), address, collector->time);
	if (!binary->preloaded && binary->file && collector->processes.live)
		preload_symbols(collector, binary);
	return (struct place){ .binary = binary,
			       .offset = mapping->offset + (address - mapping->start) };
}

struct place place_of_sample(struct collector *collector, struct process *process, uint64_t address)
{
	return place_in_process(collector, process, address, true);
}

struct place place_of_user(struct collector *collector, struct process *process, uint64_t address)
{
	return place_in_process(collector, process, address, false);
}

struct place place_of_kernel(struct collector *collector, uint64_t address)
{
	const struct place place = kernel_place(&collector->kernel, address);

	return place.binary ? place : (struct place){ .binary = collector->unknown };
}

uint32_t task_of(struct collector *collector, struct process *process, struct tally_task ids)
{
	struct slice *slice = &collector->slice;

	if (process && process->task_slice == slice->serial && process->task_tid == ids.tid &&
	    process->task_cpu == ids.cpu)
		return process->task;
	ids.executable = TALLY_NONE;
	if (process && process->executable)
		ids.executable = slice_image(
			slice, finder_binary(&collector->finder, process, process->executable));
	const uint32_t task = tally_add_task(&slice->tally, ids);

	if (process) {
		process->task_slice = slice->serial;
		process->task = task;
		process->task_tid = ids.tid;
		process->task_cpu = ids.cpu;
	}
	return task;
}

struct tally *collector_slice(struct collector *collector)
{
	return &collector->slice.tally;
}

bool collector_is_target(struct collector *collector, uint32_t pid)
{
	const struct process *process = processes_find(&collector->processes, pid);

	return process ? !process->held : !collector->processes.targets_only;
}

uint32_t collector_task(struct collector *collector, uint32_t pid, uint32_t tid, uint32_t cpu)
{
	return task_of(collector, processes_find(&collector->processes, pid),
		       (struct tally_task){ .tgid = pid, .tid = tid, .cpu = cpu });
}

struct tally_frame collector_frame(struct collector *collector, uint32_t pid, enum cpu_mode mode,
				   uint64_t address, uint32_t caller)
{
	const struct place place =
		mode == MODE_KERNEL
			? place_of_kernel(collector, address)
			: place_of_user(collector, processes_find(&collector->processes, pid),
					address);

	return slice_frame(&collector->slice, &place, caller);
}

static const char *name_in_slice(struct collector *collector, const char *name, uint64_t inside)
{
	AUTO_FREE char *text = inside ? xasprintf("%s+0x%" PRIx64, name, inside) : xstrdup(name);

	return pool_intern(&collector->slice.tally.strings, text);
}

const char *collector_kernel_function(struct collector *collector, uint64_t address)
{
	struct kallsyms_symbol symbol;

	return kernel_find_function(&collector->kernel, address, &symbol)
		       ? name_in_slice(collector, symbol.name, 0)
		       : NULL;
}

const char *collector_kernel_variable(struct collector *collector, uint64_t address)
{
	struct kallsyms_symbol symbol;

	return kernel_find_variable(&collector->kernel, address, &symbol)
		       ? name_in_slice(collector, symbol.name, address - symbol.address)
		       : NULL;
}

/* Only code is in the maps, and a file's data follows its code. */
const char *collector_user_variable(struct collector *collector, uint32_t pid, uint64_t address)
{
	const struct process *process = processes_find(&collector->processes, pid);
	const struct mapping *code = process ? address_map_before(&process->maps, address) : NULL;
	uint64_t inside = 0;

	if (!code || code->source->kind != IMAGE_FILE)
		return NULL;
	struct binary *binary = finder_binary(&collector->finder, process, code->source);
	const uint64_t distance = address - code->start;

	if (binary->reach_from != code->offset)
		binary->reach = 0;
	binary->reach_from = code->offset;
	/* The heap can hold any number of locks, and each question takes a trip to the sandbox. */
	if (!binary->file || (binary->reach && distance >= binary->reach))
		return NULL;
	const struct inspected_file file = binary_inspected(binary, binary->file);
	const char *name = ask_variable(collector->finder.inspector, &file, code->offset, distance,
					&inside, &binary->reach);

	return name ? name_in_slice(collector, name, inside) : NULL;
}
