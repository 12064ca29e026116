/* Joins a sample's user and kernel stacks and enters them in the slice's tree. */
#include <sys/param.h>

#include "daemon/collector/attribution.h"
#include "daemon/collector/collector_state.h"
#include "lib/image/source_code.h"

/* The kernel stops at its sysctl, which is this unless someone raised it. */
enum {
	USUAL_CHAIN_LIMIT = 127
};

struct walk {
	struct collector *collector;
	struct process *process;
	const struct mapping *mapping; /* of the last frame, which the next mostly shares */
	const struct runtime_type *language;
	void *state; /* that runtime's own data about the process */
	int64_t time;
};

static struct unwind_code look_up(void *context, uint64_t address)
{
	struct walk *walk = context;
	struct finder *finder = &walk->collector->finder;

	if (walk->process &&
	    (!walk->mapping || address < walk->mapping->start || address >= walk->mapping->end))
		walk->mapping = address_map_find(&walk->process->maps, address);
	const struct mapping *mapping = walk->mapping;

	if (!mapping || mapping->source->kind == IMAGE_JIT)
		return (struct unwind_code){ .mapped = mapping != NULL };
	struct binary *binary = finder_binary(finder, walk->process, mapping->source);

	return (struct unwind_code){
		.mapped = true,
		.row = binary_unwind_row(binary, mapping_offset(mapping, address), finder->sandbox),
	};
}

/* NULL unless the address is in a file. */
static struct binary *find_code(const struct walk *walk, uint64_t address, uint64_t *offset)
{
	const struct mapping *mapping =
		walk->process ? address_map_find(&walk->process->maps, address) : NULL;

	if (!mapping || mapping->source->kind == IMAGE_JIT)
		return NULL;
	struct binary *binary =
		finder_binary(&walk->collector->finder, walk->process, mapping->source);

	*offset = mapping_offset(mapping, address);
	return binary;
}

static struct call_site call_site(void *context, uint64_t address)
{
	const struct walk *walk = context;
	uint64_t offset;
	struct binary *binary = find_code(walk, address, &offset);

	return binary ? binary_call_site(binary, offset, walk->collector->finder.sandbox)
		      : (struct call_site){ 0 };
}

static struct unwind_row way_out(void *context, uint64_t address)
{
	const struct walk *walk = context;
	uint64_t offset;
	struct binary *binary = find_code(walk, address, &offset);

	return binary ? binary_way_out(binary, offset, walk->collector->finder.sandbox)
		      : (struct unwind_row){ .kind = UNWIND_NO_TABLE };
}

static struct unwinder unwinder_for(struct walk *walk)
{
	return (struct unwinder){ .machine = walk->collector->machine,
				  .look_up = look_up,
				  .context = walk,
				  .call_site = call_site,
				  .way_out = way_out };
}

uint32_t collector_unwind(struct collector *collector, struct process *process,
			  const struct record_sample *sample, uint64_t *frames, uint32_t most,
			  bool *whole)
{
	struct walk walk = { .collector = collector, .process = process };
	const struct unwinder unwinder = unwinder_for(&walk);

	return unwind_user_stack(&unwinder, sample, frames, most, whole);
}

static bool find_caller(void *context, const struct generated_frame *frame,
			struct generated_caller *caller)
{
	const struct walk *walk = context;

	return walk->language->find_caller &&
	       walk->language->find_caller(walk->state, walk->process, walk->time, frame, caller);
}

/* As collector_unwind, and leaves in `source_calls` what the process's runtime adds. */
static uint32_t unwind_with_source(struct collector *collector, struct process *process,
				   const struct record *record, uint64_t *frames, uint32_t most,
				   bool *whole)
{
	struct walk walk = { .collector = collector, .process = process, .time = record->time };
	struct unwind_shortfall shortfall = { 0 };
	struct unwinder unwinder = unwinder_for(&walk);

	unwinder.shortfall = &shortfall;
	if (process)
		walk.language = runtimes_find_language(collector->runtimes, process, &walk.state);
	if (walk.language) {
		VECTOR_RESERVE(&collector->native_frames, most);
		unwinder.details = collector->native_frames.items;
		unwinder.find_caller = find_caller;
	}
	const struct native_stack stack = {
		.record = record,
		.addresses = frames,
		.frames = unwinder.details,
		.depth = unwind_user_stack(&unwinder, &record->sample, frames, most, whole),
	};

	if (walk.language)
		collector->stack_timing = walk.language->add_source_calls(
			walk.state, process, &stack, &collector->source_calls);
	if (collector->source_calls.count)
		source_users_note(collector, process, record);
	if (!*whole && collector->processes.live && stack_hole_explains(record, shortfall)) {
		stack_holes_fill(&collector->stack_holes, collector->finder.memory_sandbox,
				 collector->slice.serial, record->tid, shortfall);
		collector->stack_timing.is_early = true;
	}
	return stack.depth;
}

/* Innermost first. Returns how many the chain has, which may be more than fit. */
static uint32_t kernel_frames(struct cursor chain, uint64_t *frames, uint32_t most)
{
	uint32_t depth = 0;

	for (bool in_kernel = false; chain.left;) {
		const uint64_t entry = cursor_u64(&chain);

		if (entry >= (uint64_t)PERF_CONTEXT_MAX)
			in_kernel = entry == (uint64_t)PERF_CONTEXT_KERNEL;
		else if (in_kernel && depth++ < most)
			frames[depth - 1] = entry;
	}
	return depth;
}

/*
 * The kernel's chain does not tell a return address from an interrupted instruction. One at the
 * very start of a function is the latter.
 */
static struct place kernel_caller(struct collector *collector, uint64_t address)
{
	const struct place place = place_of_kernel(collector, address);

	if (!place.offset || (place.symbol.name && place.symbol.offset == place.offset))
		return place;
	return (struct place){ place.binary, place.offset - 1, place.symbol };
}

/* Successive stacks mostly begin alike, which spares looking their outer frames up. */
static uint32_t enter(struct collector *collector, struct place place, uint32_t caller,
		      uint32_t level)
{
	struct recent_frame *recent = &collector->recent_frames[level % RECENT_FRAMES];
	struct slice *slice = &collector->slice;

	if (recent->slice != slice->serial || recent->binary != place.binary ||
	    recent->offset != place.offset || recent->caller != caller)
		*recent = (struct recent_frame){
			.slice = slice->serial,
			.binary = place.binary,
			.offset = place.offset,
			.caller = caller,
			.frame = tally_add_frame(&slice->tally, slice_frame(slice, &place, caller)),
		};
	return recent->frame;
}

/* Enters the calls that one native frame runs, and takes them off the list. */
static uint32_t enter_source_calls(struct collector *collector, uint32_t runner, uint32_t caller,
				   uint32_t *level)
{
	source_calls *calls = &collector->source_calls;

	while (calls->count && calls->items[calls->count - 1].runner >= runner) {
		struct place place = calls->items[--calls->count].place;

		if (!place.binary) {
			if (!collector->source_gap)
				collector->source_gap = binaries_use(&collector->binaries,
								     IMAGE_SOURCE, SOURCE_GAP, "");
			place = (struct place){ collector->source_gap, 0, { 0, 1, SOURCE_GAP } };
		}
		caller = enter(collector, place, caller, (*level)++);
	}
	return caller;
}

uint32_t stack_of(struct collector *collector, struct process *process, const struct record *record)
{
	const uint32_t most = MIN(collector->run.stack_depth, DEEPEST_STACK);
	const bool in_kernel = record->mode == RECORD_KERNEL;
	uint64_t frames[DEEPEST_STACK];
	const uint32_t chained = in_kernel ? kernel_frames(record->sample.chain, frames, most) : 0;
	const uint32_t kernel_depth = MIN(chained, most);
	uint32_t depth = kernel_depth;
	bool whole = false;

	collector->source_calls.count = 0;
	collector->stack_timing = (struct stack_timing){ 0 };
	if (chained < most && chained != USUAL_CHAIN_LIMIT)
		depth += unwind_with_source(collector, process, record, frames + depth,
					    most - depth, &whole);
	/* The first frame is the sample itself, unless the kernel gave none of its own. */
	const uint32_t innermost = in_kernel && !kernel_depth ? 0 : 1;
	uint32_t caller = whole ? TALLY_NONE : TALLY_TRUNCATED;

	for (uint32_t level = 0; depth; depth--) {
		const bool in_user = depth > kernel_depth;

		if (in_user)
			caller = enter_source_calls(collector, depth - 1 - kernel_depth, caller,
						    &level);
		if (depth > innermost)
			caller =
				enter(collector,
				      in_user ? place_of_user(collector, process, frames[depth - 1])
					      : kernel_caller(collector, frames[depth - 1]),
				      caller, level++);
	}
	return caller;
}
