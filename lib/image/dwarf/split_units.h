/*
 * Split DWARF. The program keeps a skeleton of each unit, with its lines and addresses. The unit's
 * functions are in a .dwo file, in its object file, or in a .dwp package. Private to lib/image.
 */
#pragma once

#include "lib/image/dwarf/line_index.h"

/*
 * Sets the unit's `contents`, and its `split` if they are in another file. If that file is missing,
 * notes the problem and leaves the skeleton, in which clang can be asked to repeat inlined calls.
 */
void split_units_open(struct line_index *index, struct scope *unit);
void split_units_free(struct line_index *index);

/* Appends the address ranges of a DIE in a split unit. */
void split_unit_ranges(const struct split_unit *split, Dwarf_Die *die, address_ranges *ranges);
