/*
 * Indexes DWARF's units, functions and inlined calls by address. libdw has dwarf_getscopes for
 * this, but it searches from the start on every call and does not look inside namespaces.
 */
#include <dwarf.h>

#include "lib/base/cache.h"
#include "lib/image/dwarf/split_units.h"

enum {
	DEPTH_LIMIT = 128
};

enum walk {
	FUNCTIONS_IN_NAMESPACES,
	FUNCTIONS_ANYWHERE,
	INLINED_CALLS
};

/* A range of a unit, as the cache holds it. */
struct stored_range {
	uint64_t start, end, die_offset;
};

static struct scope *new_scope(struct line_index *index, const Dwarf_Die *die)
{
	struct scope *scope = xcalloc(1, sizeof *scope);

	scope->die = *die;
	VECTOR_PUSH(&index->scopes, scope);
	return scope;
}

/* `outer` is NULL for a unit. */
static void add_scope(struct line_index *index, struct scope *outer, Dwarf_Die *die)
{
	struct split_unit *split = outer ? outer->split : NULL;
	struct scope *scope = NULL;
	Dwarf_Addr base, start, end;

	index->ranges.count = 0;
	if (split)
		split_unit_ranges(split, die, &index->ranges);
	else
		for (ptrdiff_t at = 0; (at = dwarf_ranges(die, at, &base, &start, &end)) > 0;)
			VECTOR_PUSH(&index->ranges, { start, end });
	VECTOR_EACH(range, &index->ranges) {
		/* Code that the linker discarded is left at or near address 0. */
		if (!range_index_find(&index->code, range->start))
			continue;
		scope = scope ?: new_scope(index, die);
		scope->split = split;
		range_index_add(outer ? &outer->inner : &index->units, range->start, range->end,
				scope);
	}
}

static bool is_entered(int tag, enum walk walk)
{
	switch (tag) {
	case DW_TAG_namespace:
	case DW_TAG_module:
		return walk != INLINED_CALLS;
	case DW_TAG_lexical_block:
	case DW_TAG_try_block:
	case DW_TAG_catch_block:
		return walk != FUNCTIONS_IN_NAMESPACES;
	case DW_TAG_class_type:
	case DW_TAG_structure_type:
	case DW_TAG_union_type:
	case DW_TAG_enumeration_type:
	case DW_TAG_interface_type:
	case DW_TAG_subprogram:
	case DW_TAG_inlined_subroutine:
		return walk == FUNCTIONS_ANYWHERE;
	default:
		return false;
	}
}

static void collect(struct line_index *index, struct scope *to, Dwarf_Die *parent, enum walk walk,
		    uint32_t depth)
{
	const int wanted = walk == INLINED_CALLS ? DW_TAG_inlined_subroutine : DW_TAG_subprogram;
	Dwarf_Die die;
	int status;

	for (status = dwarf_child(parent, &die); !status; status = dwarf_siblingof(&die, &die)) {
		const int tag = dwarf_tag(&die);

		if (tag == wanted &&
		    (dwarf_hasattr(&die, DW_AT_low_pc) || dwarf_hasattr(&die, DW_AT_ranges)))
			add_scope(index, to, &die);
		if (depth < DEPTH_LIMIT && is_entered(tag, walk))
			collect(index, to, &die, walk, depth + 1);
	}
	if (status < 0)
		line_index_note_damage(index);
}

static void read_scope(struct line_index *index, struct scope *scope, Dwarf_Die *die,
		       enum walk walk)
{
	scope->inner.count = 0;
	collect(index, scope, die, walk, 0);
	range_index_sort(&scope->inner);
	scope->state = walk == FUNCTIONS_IN_NAMESPACES ? SCOPE_SKIMMED : SCOPE_READ;
}

static void read_units(struct line_index *index, Dwarf *dwarf)
{
	Dwarf_CU *unit = NULL;
	Dwarf_Die die;
	int status;

	while (!(status = dwarf_get_units(dwarf, unit, &unit, NULL, NULL, &die, NULL))) {
		if (!die.addr || dwarf_tag(&die) == DW_TAG_invalid)
			line_index_note_damage(index);
		else
			add_scope(index, NULL, &die);
	}
	if (status < 0)
		line_index_note_damage(index);
}

/* To read a unit's ranges, libdw parses its abbreviations, which takes 10 ms for all of libc's. */
static void load_or_read_units(struct line_index *index, Dwarf *dwarf)
{
	AUTO(buffer_free) struct buffer key = { 0 }, stored = { 0 };
	struct scope *unit = NULL;
	struct stored_range range;
	Dwarf_Die die;

	elf_file_cache_key(index->file, "units", &key);
	if (!cache_load(&key, &stored)) {
		read_units(index, dwarf);
		VECTOR_EACH(found, &index->units) {
			unit = found->item;
			range = (struct stored_range){ found->start, found->end,
						       dwarf_dieoffset(&unit->die) };
			buffer_add(&stored, &range, sizeof range);
		}
		if (!index->image->problems.count && elf_file_unchanged(index->file))
			cache_store(&key, &stored);
		return;
	}
	for (struct cursor cursor = cursor_over(stored.bytes, stored.size); cursor.left;) {
		cursor_copy(&cursor, &range, sizeof range);
		if (!unit || dwarf_dieoffset(&unit->die) != range.die_offset)
			unit = dwarf_offdie(dwarf, range.die_offset, &die) ? new_scope(index, &die)
									   : NULL;
		if (unit)
			range_index_add(&index->units, range.start, range.end, unit);
		else
			line_index_note_damage(index);
	}
}

/* The ranges of one unit come apart in the list, since libdw sorts it by address. */
static void read_listed_units(struct line_index *index, Dwarf *dwarf)
{
	struct listed_unit {
		Dwarf_Off key;
		struct scope *scope;
	};
	AUTO(table_free) struct table met = TABLE_OF(struct listed_unit);
	Dwarf_Aranges *list;
	size_t count;

	if (dwarf_getaranges(dwarf, &list, &count))
		return;
	for (size_t i = 0; i < count; i++) {
		Dwarf_Addr start;
		Dwarf_Word size;
		Dwarf_Off offset;
		Dwarf_Die die;

		if (dwarf_getarangeinfo(dwarf_onearange(list, i), &start, &size, &offset) ||
		    !range_index_find(&index->code, start) || !dwarf_offdie(dwarf, offset, &die))
			continue;
		struct listed_unit *unit = table_upsert(&met, &offset, NULL);

		unit->scope = unit->scope ?: new_scope(index, &die);
		range_index_add(&index->listed_units, start, start + size, unit->scope);
	}
	range_index_sort(&index->listed_units);
}

void scopes_index_units(struct line_index *index, Dwarf *dwarf)
{
	VECTOR_EACH(section, &index->file->sections)
		if (elf_section_is_code(section))
			range_index_add(&index->code, section->header.sh_addr,
					section->header.sh_addr + section->header.sh_size, section);
	range_index_sort(&index->code);
	read_listed_units(index, dwarf);
}

struct scope *scopes_find_unit(struct line_index *index, uint64_t address)
{
	struct scope *listed = range_index_find(&index->listed_units, address);
	const struct elf_section *section = range_index_find(&index->code, address);

	if (listed && dwarf_haspc(&listed->die, address) == 1)
		return listed;
	/* The linker's stubs are in no unit, so they are no reason to read them all. */
	if (!index->has_all_units && section && !section->is_plt) {
		index->has_all_units = true;
		if (index->file->caches_dwarf)
			load_or_read_units(index, index->file->dwarf);
		else
			read_units(index, index->file->dwarf);
		range_index_sort(&index->units);
	}
	return range_index_find(&index->units, address);
}

/*
 * The linker leaves the lines of discarded code at address 0. If such a function is long, its lines
 * overlap those of real code, and libdw mixes the two. So they are moved out of the way in our
 * private copy of the section.
 */
static void move_discarded_lines(struct line_index *index, struct scope *unit)
{
	const uint8_t width = elf_file_is_64_bit(index->file) ? 8 : 4;
	const uint8_t set_zero[3 + 8] = { 0, width + 1, DW_LNE_set_address };
	const struct elf_section *section = elf_file_section(index->file, ".debug_line");
	const Elf_Data *data = section ? elf_getdata(section->handle, NULL) : NULL;
	Dwarf_Attribute attribute;
	Dwarf_Word start;

	if (!data || !data->d_buf || range_index_find(&index->code, 0) ||
	    dwarf_formudata(dwarf_attr(&unit->die, DW_AT_stmt_list, &attribute), &start))
		return;
	struct cursor tables = cursor_over(data->d_buf, data->d_size);

	cursor_bytes(&tables, start);
	const size_t size = cursor_u32(&tables);
	uint8_t *at = (uint8_t *)cursor_bytes(&tables, size);

	for (const uint8_t *end = at ? at + size : NULL;
	     at && (at = memmem(at, (size_t)(end - at), set_zero, 3 + width));)
		at[2 + width] = 0xf0;
}

/*
 * Most of a unit describes types, and few functions are defined inside a type. So types are skipped
 * at first, and are read only if the address is not found without them.
 */
struct scope *scopes_find_function(struct line_index *index, struct scope *unit, uint64_t address)
{
	if (unit->state == SCOPE_UNREAD) {
		if (index->file->use == DWARF_FOR_LINES)
			move_discarded_lines(index, unit);
		unit->state = SCOPE_READ;
		if (index->lines_only)
			return NULL;
		split_units_open(index, unit);
		read_scope(index, unit, &unit->contents, FUNCTIONS_IN_NAMESPACES);
	}
	if (unit->state == SCOPE_SKIMMED && !range_index_find(&unit->inner, address))
		read_scope(index, unit, &unit->contents, FUNCTIONS_ANYWHERE);
	return range_index_find(&unit->inner, address);
}

struct scope *scopes_find_inlined(struct line_index *index, struct scope *scope, uint64_t address)
{
	if (scope->state == SCOPE_UNREAD)
		read_scope(index, scope, &scope->die, INLINED_CALLS);
	return range_index_find(&scope->inner, address);
}
