/*
 * The address ranges of a split unit's DIEs. Their addresses are indexes into a table that the
 * skeleton has. libdw follows those only for units that it found itself, so they are decoded here.
 */
#include <dwarf.h>

#include "lib/image/dwarf/split_unit.h"

enum {
	MOST_RANGES = 1 << 16 /* of one DIE */
};

static uint64_t read_sized(struct cursor *cursor, uint8_t size)
{
	return size == 4 ? cursor_u32(cursor) : cursor_u64(cursor);
}

/* 0, which is no function's address, if the index is out of range. */
static uint64_t indexed_address(const struct split_unit *split, uint64_t index)
{
	struct cursor table = split->addresses;

	cursor_array(&table, index, split->address_size);
	return read_sized(&table, split->address_size);
}

static struct cursor value_of(const struct split_unit *split, const Dwarf_Attribute *attribute)
{
	struct cursor info = split->sections[SPLIT_INFO];

	cursor_bytes(&info, (uintptr_t)attribute->valp - (uintptr_t)info.at);
	return info;
}

static bool read_address(const struct split_unit *split, const Dwarf_Attribute *attribute,
			 uint64_t *address)
{
	struct cursor value = value_of(split, attribute);
	uint64_t index = 0;

	switch (attribute->form) {
	case DW_FORM_addrx:
	case DW_FORM_GNU_addr_index:
		index = cursor_varint(&value);
		break;
	case DW_FORM_addrx1:
	case DW_FORM_addrx2:
	case DW_FORM_addrx3:
	case DW_FORM_addrx4:
		cursor_copy(&value, &index, attribute->form - DW_FORM_addrx1 + 1);
		break;
	default:
		return false;
	}
	*address = indexed_address(split, index);
	return !value.overrun;
}

/* DWARF 4: pairs of addresses, which a pair of zeroes ends. */
static void read_pairs(const struct split_unit *split, struct cursor list, address_ranges *ranges)
{
	const uint64_t selects_base = split->address_size == 4 ? UINT32_MAX : UINT64_MAX;
	uint64_t base = split->base;

	for (uint32_t i = 0; i < MOST_RANGES; i++) {
		const uint64_t start = read_sized(&list, split->address_size);
		const uint64_t end = read_sized(&list, split->address_size);

		if (list.overrun || (!start && !end))
			return;
		if (start == selects_base)
			base = end;
		else
			VECTOR_PUSH(ranges, { base + start, base + end });
	}
}

/* DWARF 5: entries that each begin with their kind. */
static void read_entries(const struct split_unit *split, struct cursor list, address_ranges *ranges)
{
	uint64_t base = split->base;

	for (uint32_t i = 0; i < MOST_RANGES; i++) {
		const uint8_t kind = cursor_u8(&list);
		uint64_t start, end;

		if (kind == DW_RLE_end_of_list || kind > DW_RLE_start_length)
			return;
		if (kind == DW_RLE_offset_pair)
			start = base + cursor_varint(&list);
		else if (kind < DW_RLE_offset_pair)
			start = indexed_address(split, cursor_varint(&list));
		else
			start = read_sized(&list, split->address_size);
		if (kind == DW_RLE_base_addressx || kind == DW_RLE_base_address) {
			base = start;
			continue;
		}
		if (kind == DW_RLE_startx_endx)
			end = indexed_address(split, cursor_varint(&list));
		else if (kind == DW_RLE_start_end)
			end = read_sized(&list, split->address_size);
		else
			end = (kind == DW_RLE_offset_pair ? base : start) + cursor_varint(&list);
		if (!list.overrun)
			VECTOR_PUSH(ranges, { start, end });
	}
}

static void read_list(const struct split_unit *split, const Dwarf_Attribute *attribute,
		      address_ranges *ranges)
{
	struct cursor value = value_of(split, attribute), list = split->sections[SPLIT_RANGE_LISTS];
	const bool indexed = attribute->form == DW_FORM_rnglistx;
	uint64_t place = indexed ? cursor_varint(&value) : read_sized(&value, split->offset_size);

	/* DWARF 4, and GCC before 11, keep the lists with the skeleton. */
	if (!list.left)
		list = split->ranges;
	else if (indexed)
		cursor_bytes(&list, split->offset_size == 4 ? 12 : 20); /* the header */
	if (indexed) {
		struct cursor offsets = list;

		cursor_array(&offsets, place, split->offset_size);
		place = read_sized(&offsets, split->offset_size);
		if (offsets.overrun)
			return;
	}
	cursor_bytes(&list, place);
	if (split->version < 5)
		read_pairs(split, list, ranges);
	else
		read_entries(split, list, ranges);
}

void split_unit_ranges(const struct split_unit *split, Dwarf_Die *die, address_ranges *ranges)
{
	Dwarf_Attribute attribute;
	uint64_t start, end;
	Dwarf_Word length;

	if (dwarf_attr(die, DW_AT_ranges, &attribute)) {
		read_list(split, &attribute, ranges);
		return;
	}
	if (!dwarf_attr(die, DW_AT_low_pc, &attribute) ||
	    !read_address(split, &attribute, &start) || !dwarf_attr(die, DW_AT_high_pc, &attribute))
		return;
	if (read_address(split, &attribute, &end))
		VECTOR_PUSH(ranges, { start, end });
	else if (!dwarf_formudata(&attribute, &length))
		VECTOR_PUSH(ranges, { start, start + length });
}
