#include "lib/image/elf/image_layout.h"

/* The number of symbols that start at or before the offset. */
static size_t count_up_to(const symbol_list *symbols, uint64_t offset)
{
	return COUNT_UP_TO(symbols->items, symbols->count, offset, offset);
}

static bool holds(const struct image_symbol *symbol, uint64_t offset)
{
	return offset - symbol->offset < symbol->size;
}

const struct image_symbol *symbol_list_find(const symbol_list *symbols, uint64_t offset)
{
	const size_t before = count_up_to(symbols, offset);

	return before && holds(&symbols->items[before - 1], offset) ? &symbols->items[before - 1]
								    : NULL;
}

bool symbol_list_insert(symbol_list *symbols, struct image_symbol symbol)
{
	const size_t at = count_up_to(symbols, symbol.offset);

	if (!symbol.size || (at && holds(&symbols->items[at - 1], symbol.offset)) ||
	    (at < symbols->count && holds(&symbol, symbols->items[at].offset)))
		return false;
	VECTOR_SPLICE(symbols, at, 0, 1);
	symbols->items[at] = symbol;
	return true;
}

uint64_t segment_list_address(const segment_list *segments, uint64_t offset)
{
	VECTOR_EACH(segment, segments)
		if (offset - segment->offset < segment->size)
			return segment->address + (offset - segment->offset);
	return offset;
}

bool segment_list_offset(const segment_list *segments, uint64_t address, uint64_t *offset)
{
	VECTOR_EACH(segment, segments) {
		if (address - segment->address < segment->size) {
			*offset = segment->offset + (address - segment->address);
			return true;
		}
	}
	return false;
}
