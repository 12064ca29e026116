#include "daemon/collector/attribution.h"

#include <inttypes.h>

#include "daemon/collector/collector_state.h"

struct tally *collector_slice(struct collector *collector)
{
	return &collector->slice.tally;
}

bool collector_is_target(struct collector *collector, uint32_t pid)
{
	const struct process *process = processes_find(&collector->processes, pid);

	return process ? !process->held : !collector->processes.targets_only;
}

void collector_keep_programs(struct collector *collector)
{
	collector->processes.keeps_former = true;
}

struct process *collector_program(struct collector *collector, uint32_t pid, int64_t time)
{
	if (time != AT_ANY_TIME)
		return processes_find_at(&collector->processes, pid, time);
	struct process *only = processes_find(&collector->processes, pid);

	return only && !only->former ? only : NULL;
}

/*
 * Whether another file was mapped at this address a moment ago. A source's figures cover this slice
 * and the end of the last one, so they might belong to either file.
 */
static bool is_in_doubt(const struct collector *collector, const struct mapping *mapping)
{
	return mapping && mapping->source->displaced &&
	       mapping->source->displaced + 1 >= collector->processes.slice;
}

struct tally_frame collector_frame(struct collector *collector, struct process *program,
				   enum cpu_mode mode, uint64_t address, uint32_t caller)
{
	if (program && is_in_doubt(collector, address_map_find(&program->maps, address)))
		program = NULL;
	const struct place place = mode == MODE_KERNEL ? place_of_kernel(collector, address)
						       : place_of_user(collector, program, address);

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

uint64_t collector_kernel_layout(struct collector *collector)
{
	return kernel_module_changes(&collector->kernel);
}

/*
 * The mapping of the file that a data address may belong to. Only code mappings are known, but a
 * file's data follows its code.
 */
static const struct mapping *code_before(const struct collector *collector,
					 const struct process *program, uint64_t address)
{
	const struct mapping *code = program ? address_map_before(&program->maps, address) : NULL;

	return code && code->source->kind == IMAGE_FILE && !is_in_doubt(collector, code) ? code
											 : NULL;
}

uint64_t collector_user_layout(const struct collector *collector, const struct process *program,
			       uint64_t address)
{
	const struct mapping *code = code_before(collector, program, address);

	return code ? (uint64_t)code->source->mapped_at ^ code->start ^ code->source->inode : 0;
}

const char *collector_user_variable(struct collector *collector, const struct process *program,
				    uint64_t address)
{
	const struct mapping *code = code_before(collector, program, address);
	uint64_t inside = 0;

	if (!code)
		return NULL;
	struct binary *binary = finder_binary(&collector->finder, program, code->source);
	const uint64_t distance = address - code->start, offset = mapping_offset(code, code->start);

	if (binary->reach_from != offset)
		binary->reach = 0;
	binary->reach_from = offset;
	/*
	 * Addresses past the image's end are not asked about. The heap can hold any number of
	 * locks, and each question is a round trip to the sandbox.
	 */
	if (!binary->file || (binary->reach && distance >= binary->reach))
		return NULL;
	const struct asked_file file = binary_asked_file(binary, binary->file);
	const char *name = ask_variable(collector->finder.sandbox, &file, offset, distance, &inside,
					&binary->reach);

	return name ? name_in_slice(collector, name, inside) : NULL;
}
