/*
 * What has been read of an image's DWARF. Private to lib/image.
 *
 * Three levels are indexed by address, each only when a look-up first reaches it: the units of the
 * file, the functions of a unit, and the calls inlined into a function or into another such call.
 * Units are indexed by their own ranges, as .debug_aranges may be missing or cover only some.
 */
#pragma once

#include "lib/base/pool.h"
#include "lib/base/table.h"
#include "lib/image/dwarf/lines.h"
#include "lib/image/dwarf/range_index.h"
#include "lib/image/elf/image_state.h"

struct address_range {
	uint64_t start, end;
};

typedef VECTOR(struct address_range) address_ranges;

/* A unit, a function or an inlined call. */
struct scope {
	Dwarf_Die die;
	range_index inner; /* of scopes */
	enum {
		SCOPE_UNREAD,
		SCOPE_SKIMMED, /* a unit whose nested functions are not indexed yet */
		SCOPE_READ
	} state;

	/* For a unit: the DIE that holds its functions. In split DWARF that is in another file. */
	Dwarf_Die contents;
	struct split_unit *split; /* of the unit that this is or is in; NULL if that is not split */

	/* For a function or an inlined call. The rest are valid once `described` is set. */
	bool described;
	bool is_local;
	const char *function, *function_file, *call_file;
	uint32_t function_line, call_line, call_discriminator;
};

struct line_index {
	struct elf_image *image;
	struct elf_file *file;       /* that has the DWARF */
	struct elf_file *supplement; /* what dwz moved out of it */
	struct answer_cache *cache;  /* NULL unless it was asked for */
	bool opened;                 /* the DWARF; that waits until an answer is not in the cache */
	bool lines_only;             /* its functions cannot be read */
	range_index code;            /* the executable sections */
	range_index listed_units;    /* as .debug_aranges gives them, which may be only some */
	range_index units;           /* all of them, once an address is in none of those */
	bool has_all_units;
	VECTOR(struct scope *) scopes;
	struct table answers, paths, names;
	struct pool strings;
	dwarf_part_list parts;
	address_ranges ranges; /* room for those of one DIE */

	VECTOR(struct split_unit *) split_units;
	VECTOR(struct elf_file *) packages, unit_files;
	bool packages_sought;

	struct go_table *go; /* the lines of a Go program that has no DWARF */
};

void line_index_note_damage(struct line_index *index);

/* scopes.c */
void scopes_index_units(struct line_index *index, Dwarf *dwarf);
/* Each gives NULL where there is none. */
struct scope *scopes_find_unit(struct line_index *index, uint64_t address);
struct scope *scopes_find_function(struct line_index *index, struct scope *unit, uint64_t address);
struct scope *scopes_find_inlined(struct line_index *index, struct scope *scope, uint64_t address);

/* linked_files.c */
void parts_attach_supplement(struct line_index *index, Dwarf *dwarf);
/* Remembers, once, a file that was needed. */
void parts_add(struct line_index *index, const char *found_at, const char *name);
/* The file's directory, with links followed and a final slash. The caller frees it. */
char *parts_home_of(const struct elf_file *file);

/* function_names.c */
const char *function_name_of(struct line_index *index, struct scope *unit, Dwarf_Die *die);
/* The DIE that says where a function is declared: its own or, for a lambda from g++, its type's. */
Dwarf_Die function_declarer(Dwarf_Die *die);

/* NULL where the DIE itself has no such text. */
static inline const char *die_text(Dwarf_Die *die, unsigned int name)
{
	Dwarf_Attribute attribute;

	return dwarf_formstring(dwarf_attr(die, name, &attribute));
}
