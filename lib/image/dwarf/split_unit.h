/* One split unit, as split_units.c finds it and split_ranges.c reads it. */
#pragma once

#include "lib/image/dwarf/split_units.h"

/* The sections of a split unit that are read. */
enum split_section {
	SPLIT_INFO,
	SPLIT_ABBREVIATIONS,
	SPLIT_STRINGS,
	SPLIT_STRING_OFFSETS,
	SPLIT_RANGE_LISTS,
	SPLIT_SECTIONS
};

struct split_unit {
	struct cursor sections[SPLIT_SECTIONS]; /* in a package, the unit's own part of each */
	struct elf_file *view;                  /* the same, as a file that libdw can read */
	Dwarf_Half version;
	uint8_t address_size, offset_size;

	/* From the skeleton: its part of .debug_addr and of its ranges, and its lowest address. */
	struct cursor addresses, ranges;
	uint64_t base;
};
