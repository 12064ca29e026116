/*
 * A call to a function ends at a return instruction, but not always at one of its own. The compiler
 * moves unlikely code to a part named FUNCTION.cold, and a tail call leaves the return to another
 * function. So direct jumps are followed from symbol to symbol, and each part's returns are probed.
 *
 * Other callers reach those functions too. To tell them apart, the jump and the callee's entry get
 * probes as well; daemon/sources/paths/paths.bpf.c says how they are used.
 *
 * An indirect jump needs no probe. If it comes from a jump table, a probed return follows. If it is
 * a tail call, as every PLT stub is, no return is seen and the pass counts as unfinished.
 */
#include "lib/image/code/function_probes.h"

#include "lib/image/code/boundaries.h"
#include "lib/image/code/probe_points.h"
#include "lib/image/elf/image_state.h"

enum {
	MOST_PARTS = 16,
	/*
	 * The kernel takes tens of milliseconds to remove each probe, so fewer tail calls are
	 * followed where they would need more than this.
	 */
	MOST_PROBES_WITH_CALLEES = 48,
};

/* The code of one symbol. */
struct part {
	uint64_t offset, address, size;
	bool is_cold;
	instruction_list instructions;
};

struct search {
	struct elf_image *image;
	struct part parts[MOST_PARTS];
	size_t count;
};

static const struct symbol_entry *symbol_at(const struct elf_image *image, uint64_t offset)
{
	const struct symbol_entry *entries = image->functions.entries.items;
	const size_t before = COUNT_UP_TO(entries, image->functions.entries.count, start, offset);

	return before && offset - entries[before - 1].start < entries[before - 1].size
		       ? &entries[before - 1]
		       : NULL;
}

static const char *name_of(const struct elf_image *image, const struct symbol_entry *symbol)
{
	return (const char *)image->functions.strings.bytes + symbol->name;
}

static const struct part *part_at(const struct search *search, uint64_t address)
{
	for (size_t i = 0; i < search->count; i++)
		if (address - search->parts[i].address < search->parts[i].size)
			return &search->parts[i];
	return NULL;
}

/* Adds the code from `offset` to the end of its symbol, unless it is there already. */
static void add_part(struct search *search, uint64_t offset)
{
	const struct elf_image *image = search->image;
	const struct symbol_entry *symbol = symbol_at(image, offset);
	const uint64_t address = segment_list_address(&image->segments, offset);
	AUTO(buffer_free) struct buffer bytes = { 0 };

	if (!symbol || symbol->size > LARGEST_PROBED_FUNCTION || search->count == MOST_PARTS ||
	    part_at(search, address + (symbol->start + symbol->size - offset) - 1) ||
	    !elf_file_read(image->file, offset, symbol->start + symbol->size - offset, &bytes))
		return;
	const struct function_code code = { instruction_set_of(image->file->header.e_machine),
					    bytes.bytes, bytes.size, address, !symbol->unsized };
	struct part *part = &search->parts[search->count++];

	*part = (struct part){ .offset = offset,
			       .address = address,
			       .size = bytes.size,
			       .is_cold = strstr(name_of(image, symbol), ".cold") };
	function_code_instructions(&code, &part->instructions);
}

/* A cold part may be reached only through a jump table, so it is also sought by its name. */
static void add_cold_part(struct search *search, uint64_t entry)
{
	AUTO_FREE char *name =
		xasprintf("%s.cold", name_of(search->image, symbol_at(search->image, entry)));
	uint64_t offset;

	if (elf_image_find_function(search->image, name, &offset, NULL))
		add_part(search, offset);
}

static bool is_direct_jump(const struct instruction *instruction)
{
	return instruction->is_direct && instruction->flow != FLOW_CALL;
}

static void follow_jumps(struct search *search, const struct part *part)
{
	VECTOR_EACH(placed, &part->instructions) {
		uint64_t offset;

		if (!is_direct_jump(&placed->decoded) || part_at(search, placed->decoded.target) ||
		    !elf_image_offset_of(search->image, placed->decoded.target, &offset))
			continue;
		const struct symbol_entry *symbol = symbol_at(search->image, offset);

		if (symbol)
			add_part(search, symbol->start);
	}
}

static enum probe_departure departure_of(const struct search *search,
					 const struct instruction *instruction)
{
	/* The kernel can neither step nor simulate a return that authenticates. */
	if (instruction->flow == FLOW_RETURN)
		return instruction->authenticates ? DEPARTURE_NONE : DEPARTURE_RETURN;
	const struct part *target =
		is_direct_jump(instruction) ? part_at(search, instruction->target) : NULL;

	return target && target->address == instruction->target && !target->is_cold
		       ? DEPARTURE_JUMP
		       : DEPARTURE_NONE;
}

static void add_probes(const struct search *search, const struct part *part,
		       function_probe_list *probes)
{
	uint64_t after_branch = 0;

	VECTOR_EACH(placed, &part->instructions) {
		struct function_probe probe = {
			.offset = part->offset + (placed->address - part->address),
			.departure = departure_of(search, &placed->decoded),
		};

		if (placed->address == search->parts->address)
			probe.arrival = ARRIVAL_ENTRY;
		else if (placed->address == part->address && !part->is_cold)
			probe.arrival = ARRIVAL_CALLEE;
		else if (placed->address == after_branch)
			probe.arrival = ARRIVAL_NO_JUMP;
		if (probe.departure == DEPARTURE_JUMP && placed->decoded.flow == FLOW_BRANCH)
			after_branch = placed->address + placed->decoded.length;
		if (probe.arrival || probe.departure)
			VECTOR_PUSH(probes, probe);
	}
}

/* Parts were found nearest first, so the farthest are given up first. */
static void choose_probes(struct search *search, size_t own_parts, function_probe_list *probes)
{
	for (;; search->count--) {
		probes->count = 0;
		for (size_t i = 0; i < search->count; i++)
			add_probes(search, &search->parts[i], probes);
		if (search->count == own_parts || probes->count <= MOST_PROBES_WITH_CALLEES)
			return;
	}
}

static void search_free(struct search *search)
{
	for (size_t i = 0; i < MOST_PARTS; i++)
		VECTOR_FREE(&search->parts[i].instructions);
}

bool elf_image_function_probes(struct elf_image *image, uint64_t entry, function_probe_list *probes,
			       struct error *err)
{
	AUTO(search_free) struct search search = { .image = image };

	if (!instruction_set_of(image->file->header.e_machine))
		return fail(err,
			    "this pcprof cannot decode the instructions of %s. On x86-64, build it "
			    "with Zydis 4 (libzydis-dev); or use USDT markers or libpc",
			    image->file->path);
	elf_image_names(image);
	if (elf_file_has_code(image->file))
		add_part(&search, entry);
	if (!search.parts->instructions.count)
		return fail(err,
			    "its code in %s cannot be decoded, or is larger than %d MB. Use USDT "
			    "markers or libpc",
			    image->file->path, LARGEST_PROBED_FUNCTION >> 20);
	add_cold_part(&search, entry);
	const size_t own_parts = search.count;

	for (size_t i = 0; i < search.count; i++)
		follow_jumps(&search, &search.parts[i]);
	choose_probes(&search, own_parts, probes);
	return probes->count <= MOST_FUNCTION_PROBES ||
	       fail(err, "it would need %zu probes, and the limit is %d. Use USDT markers or libpc",
		    probes->count, MOST_FUNCTION_PROBES);
}
