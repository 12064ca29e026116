/*
 * Finds and decodes call frame entries.
 *
 * libdw answers for one address at a time and interprets the function's program anew for each, so
 * the format is read here instead: one pass over a program yields all of its rows.
 */
#include <dwarf.h>
#include <elf.h>

#include "lib/image/unwind/cfi.h"

enum {
	ENCODING_FORMAT = 0x0f,
	ENCODING_BASE = 0x70,
	HEADER_TABLE_ENCODING = DW_EH_PE_datarel | DW_EH_PE_sdata4,
};

struct entry {
	struct cursor body; /* what follows the id */
	bool common;
	uint64_t common_position;
	size_t next;
};

/* How a common information entry says that its functions' entries are written. */
struct entry_format {
	uint8_t address_encoding;
	bool augmented;
};

const struct cfi_machine *cfi_machine_of(uint16_t elf_machine)
{
	static const struct cfi_machine machines[] = {
		{ EM_X86_64, .word = 8, .stack_pointer = 7, .frame_pointer = 6, .base_pointer = 3,
		  .first_saved = 12, .saved_count = 4 },
		{ EM_386, .word = 4, .stack_pointer = 4, .frame_pointer = 5, .base_pointer = 3 },
		{ EM_AARCH64, .word = 8, .stack_pointer = 31, .frame_pointer = 29,
		  .base_pointer = 19, .first_saved = 20, .saved_count = 9 },
	};

	for (size_t i = 0; i < COUNT_OF(machines); i++)
		if (machines[i].elf_machine == elf_machine)
			return &machines[i];
	return NULL;
}

int64_t cfi_read_signed(struct cursor *cursor)
{
	const size_t before = cursor->left;
	const uint64_t value = cursor_varint(cursor);
	const size_t bits = 7 * (before - cursor->left);

	if (bits == 0 || bits >= 64)
		return (int64_t)value;
	return (int64_t)(value << (64 - bits)) >> (64 - bits);
}

static uint64_t read_number(struct cursor *cursor, uint8_t encoding, uint8_t word)
{
	switch (encoding & ENCODING_FORMAT) {
	case DW_EH_PE_absptr:
		return word == 4 ? cursor_u32(cursor) : cursor_u64(cursor);
	case DW_EH_PE_uleb128:
		return cursor_varint(cursor);
	case DW_EH_PE_udata2:
		return cursor_u16(cursor);
	case DW_EH_PE_udata4:
		return cursor_u32(cursor);
	case DW_EH_PE_udata8:
	case DW_EH_PE_sdata8:
		return cursor_u64(cursor);
	case DW_EH_PE_sleb128:
		return (uint64_t)cfi_read_signed(cursor);
	case DW_EH_PE_sdata2:
		return (uint64_t)(int16_t)cursor_u16(cursor);
	case DW_EH_PE_sdata4:
		return (uint64_t)(int32_t)cursor_u32(cursor);
	default:
		cursor_fail(cursor);
		return 0;
	}
}

/* The cursor is somewhere in `within`. */
static uint64_t read_address(struct cursor *cursor, uint8_t encoding, uint8_t word,
			     struct cfi_bytes within)
{
	const uint64_t here = within.address + ((uintptr_t)cursor->at - (uintptr_t)within.bytes);
	uint64_t value = read_number(cursor, encoding, word);

	if ((encoding & ENCODING_BASE) == DW_EH_PE_pcrel)
		value += here;
	else if (encoding & ENCODING_BASE)
		cursor_fail(cursor);
	return word == 4 ? (uint32_t)value : value;
}

/* False at the section's terminator or end. */
static bool read_entry(const struct cfi_table *table, uint64_t position, struct entry *entry)
{
	struct cursor section = cursor_over(table->section.bytes, table->section.size);

	cursor_bytes(&section, position);
	uint64_t length = cursor_u32(&section);
	const bool wide = length == UINT32_MAX;

	if (wide)
		length = cursor_u64(&section);
	const size_t id_position = table->section.size - section.left;

	entry->body = cursor_part(&section, length);
	entry->next = table->section.size - section.left;
	if (table->debug_frame) {
		entry->common_position = wide ? cursor_u64(&entry->body) : cursor_u32(&entry->body);
		entry->common = entry->common_position == (wide ? UINT64_MAX : UINT32_MAX);
	} else {
		const uint32_t distance = cursor_u32(&entry->body);

		entry->common_position = id_position - distance;
		entry->common = distance == 0;
	}
	return !entry->body.overrun;
}

static bool read_augmentation(const char *letters, struct cursor data, uint8_t word,
			      struct cfi_function *function, struct entry_format *format)
{
	for (; *letters; letters++) {
		if (*letters == 'R')
			format->address_encoding = cursor_u8(&data);
		else if (*letters == 'L')
			cursor_u8(&data);
		else if (*letters == 'P')
			read_number(&data, cursor_u8(&data), word);
		else if (*letters == 'S')
			function->signal_frame = true;
		else if (*letters != 'B' && *letters != 'G')
			return false;
	}
	return !data.overrun;
}

static bool read_common(const struct cfi_table *table, uint64_t position,
			struct cfi_function *function, struct entry_format *format)
{
	struct entry entry;

	if (!read_entry(table, position, &entry) || !entry.common)
		return false;
	struct cursor *body = &entry.body;
	/*
	 * The version byte is never 0, so it can be read as the first character of the augmentation
	 * string that follows it.
	 */
	const char *letters = cursor_string(body);
	const uint8_t version = (uint8_t)*letters++;

	if (!version)
		return false;
	if (version >= 4)
		cursor_u16(body); /* the sizes of an address and a segment selector */
	function->code_alignment = cursor_varint(body);
	function->data_alignment = cfi_read_signed(body);
	function->return_register = version == 1 ? cursor_u8(body) : cursor_varint(body);
	format->augmented = *letters == 'z';
	const struct cursor data = cursor_part(body, format->augmented ? cursor_varint(body) : 0);

	function->initial_instructions = *body;
	return !body->overrun && read_augmentation(letters + format->augmented, data,
						   table->machine->word, function, format);
}

static bool read_function(const struct cfi_table *table, struct entry *entry,
			  struct cfi_function *function)
{
	const uint8_t word = table->machine->word;
	struct entry_format format = { .address_encoding = DW_EH_PE_absptr };
	struct cursor *body = &entry->body;

	*function = (struct cfi_function){ 0 };
	if (entry->common || !read_common(table, entry->common_position, function, &format))
		return false;
	function->start = read_address(body, format.address_encoding, word, table->section);
	function->end = function->start + read_number(body, format.address_encoding, word);
	if (format.augmented)
		cursor_bytes(body, cursor_varint(body));
	function->instructions = *body;
	/* Linkers leave the entries of discarded functions at address 0. */
	return !body->overrun && function->start && function->start < function->end;
}

bool cfi_table_function(const struct cfi_table *table, size_t entry, struct cfi_function *function)
{
	struct entry found;

	return read_entry(table, table->index.items[entry].position, &found) &&
	       read_function(table, &found, function);
}

/* Returns the address of .eh_frame, and leaves in `pairs` the search table, if there is one. */
static uint64_t read_header(uint8_t word, struct cfi_bytes header, struct cursor *pairs)
{
	struct cursor cursor = cursor_over(header.bytes, header.size);
	const uint8_t version = cursor_u8(&cursor);
	const uint8_t section_encoding = cursor_u8(&cursor);
	const uint8_t count_encoding = cursor_u8(&cursor);
	const uint8_t table_encoding = cursor_u8(&cursor);
	const uint64_t section = read_address(&cursor, section_encoding, word, header);

	*pairs = (struct cursor){ 0 };
	if (cursor.overrun || version != 1)
		return 0;
	const uint64_t count = read_number(&cursor, count_encoding, word);

	if (table_encoding == HEADER_TABLE_ENCODING && count <= cursor.left / 8)
		*pairs = cursor_part(&cursor, count * 8);
	return section;
}

uint64_t cfi_header_section(const struct cfi_machine *machine, struct cfi_bytes header)
{
	struct cursor pairs;

	return read_header(machine->word, header, &pairs);
}

static int compare_starts(const void *a, const void *b)
{
	const struct cfi_index_entry *left = a, *right = b;

	return COMPARE(left->start, right->start);
}

static void index_by_scanning(struct cfi_table *table)
{
	struct entry entry;
	struct cfi_function function;

	for (size_t position = 0; read_entry(table, position, &entry); position = entry.next)
		if (read_function(table, &entry, &function))
			VECTOR_PUSH(&table->index,
				    (struct cfi_index_entry){ function.start, position });
	VECTOR_SORT(&table->index, compare_starts);
}

void cfi_table_index(struct cfi_table *table, struct cfi_bytes header)
{
	struct cursor pairs;

	read_header(table->machine->word, header, &pairs);
	if (!pairs.left)
		index_by_scanning(table);
	VECTOR_RESERVE(&table->index, pairs.left / 8);
	while (pairs.left) {
		const uint64_t start = header.address + (uint64_t)(int32_t)cursor_u32(&pairs);
		const uint64_t entry = header.address + (uint64_t)(int32_t)cursor_u32(&pairs);

		VECTOR_PUSH(&table->index,
			    (struct cfi_index_entry){ start, entry - table->section.address });
	}
}

size_t cfi_table_search(const struct cfi_table *table, uint64_t address)
{
	const size_t before = COUNT_UP_TO(table->index.items, table->index.count, start, address);

	return before ? before - 1 : 0;
}
