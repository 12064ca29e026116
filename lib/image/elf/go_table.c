/*
 * The table is a header, an ascending index of functions, and a record for each of them. A record
 * points at two small programs, which give the file and the line of each instruction.
 *
 * It has a section of its own, except where the C linker made a position-independent program; then
 * it lies somewhere in .data.rel.ro, and is found by its header. In such programs the addresses in
 * it are filled in by the loader, so the relocations are applied here first.
 */
#include "lib/image/elf/go_table.h"

#include "lib/base/text.h"

#define GO_1_2 UINT32_C(0xfffffffb)
#define GO_1_16 UINT32_C(0xfffffffa)
#define GO_1_18 UINT32_C(0xfffffff0)
#define GO_1_20 UINT32_C(0xfffffff1)

enum {
	/* In the runtime's moduledata, the words before the address of Go's code. */
	WORDS_BEFORE_TEXT = 22,
	/* Sections that are searched for the table, or for the moduledata. */
	MOST_SECTIONS_SEARCHED = 16,
	MOST_LINE_STEPS = 1 << 20,
};

struct go_table {
	const struct elf_file *file;
	struct buffer bytes; /* of the section that holds it */
	uint32_t version;
	uint8_t instruction_size, word;
	/* From Go 1.18, functions are placed by 32-bit distances from `text`. */
	uint8_t place_size;
	uint64_t count, text;
	struct cursor names, units, files, programs, index, records;
};

bool elf_file_is_go(const struct elf_file *file)
{
	return elf_file_section(file, ".gopclntab") || elf_file_section(file, ".go.buildinfo") ||
	       elf_file_section(file, ".note.go.buildid") ||
	       elf_file_section(file, ".data.rel.ro.gopclntab");
}

static struct cursor advanced(struct cursor cursor, uint64_t distance)
{
	cursor_bytes(&cursor, distance);
	return cursor;
}

static uint32_t u32_at(struct cursor cursor, uint64_t distance)
{
	cursor_bytes(&cursor, distance);
	return cursor_u32(&cursor);
}

static const char *string_at(struct cursor cursor, uint64_t distance)
{
	cursor_bytes(&cursor, distance);
	return cursor_string(&cursor);
}

/* Machines whose relocations have no addend keep it in place, and need none of this. */
static void relocate(const struct elf_file *file, const struct elf_section *section,
		     struct buffer *bytes)
{
	const struct elf_section *list =
		elf_file_section(file, ".rela.dyn") ?: elf_file_section(file, ".rela");
	AUTO(buffer_free) struct buffer entries = { 0 };

	if (!elf_file_is_64_bit(file) || bytes->size < sizeof(uint64_t) ||
	    !elf_file_read_section(file, list, &entries))
		return;
	for (struct cursor cursor = cursor_over(entries.bytes, entries.size); cursor.left;) {
		Elf64_Rela entry;

		cursor_copy(&cursor, &entry, sizeof entry);
		const uint64_t inset = entry.r_offset - section->header.sh_addr;

		if (entry.r_info && !ELF64_R_SYM(entry.r_info) &&
		    inset <= bytes->size - sizeof(uint64_t))
			memcpy(bytes->bytes + inset, &entry.r_addend, sizeof(uint64_t));
	}
}

static uint64_t read_place(const struct go_table *table, struct cursor *cursor)
{
	return table->place_size == 4 ? cursor_u32(cursor) : cursor_u64(cursor);
}

static uint64_t start_of(const struct go_table *table, uint64_t index)
{
	struct cursor entry = advanced(table->index, index * 2 * table->place_size);

	return table->text + read_place(table, &entry);
}

/* What follows the function's address in its record. */
static struct cursor record_of(const struct go_table *table, uint64_t index)
{
	struct cursor entry = advanced(table->index, (index * 2 + 1) * table->place_size);
	struct cursor record = advanced(table->records, read_place(table, &entry));

	if (table->text + read_place(table, &record) != start_of(table, index))
		cursor_fail(&record);
	return record;
}

static bool read_header(struct go_table *table, const struct cursor whole)
{
	const struct elf_file *file = table->file;
	struct cursor header = whole;

	table->version = cursor_u32(&header);
	const bool relative = table->version == GO_1_18 || table->version == GO_1_20;

	if ((!relative && table->version != GO_1_2 && table->version != GO_1_16) ||
	    cursor_u16(&header))
		return false;
	table->instruction_size = cursor_u8(&header);
	if (cursor_u8(&header) != table->word || !table->instruction_size)
		return false;
	table->place_size = relative ? 4 : table->word;
	table->count = elf_file_word(file, &header);
	table->text = 0;
	if (table->version == GO_1_2) {
		table->names = table->files = table->programs = table->records = whole;
		table->index = header;
		table->units =
			advanced(whole, u32_at(header, (table->count * 2 + 1) * table->word));
	} else {
		elf_file_word(file, &header); /* the number of files */
		if (relative)
			table->text = elf_file_word(file, &header);
		table->names = advanced(whole, elf_file_word(file, &header));
		table->units = advanced(whole, elf_file_word(file, &header));
		table->files = advanced(whole, elf_file_word(file, &header));
		table->programs = advanced(whole, elf_file_word(file, &header));
		table->index = table->records = advanced(whole, elf_file_word(file, &header));
	}
	return table->count && table->count < table->index.left / 2 / table->place_size &&
	       !record_of(table, 0).overrun && !record_of(table, table->count - 1).overrun;
}

/*
 * From Go 1.26 the header leaves out where the code starts. The runtime's moduledata has it, and is
 * known by its first two words: the addresses of the header and of the names.
 */
static uint64_t text_from_module_data(const struct go_table *table, uint64_t header, uint64_t names)
{
	const struct elf_file *file = table->file;
	uint32_t searched = 0;

	VECTOR_EACH(section, &file->sections) {
		AUTO(buffer_free) struct buffer bytes = { 0 };

		if (!(section->header.sh_flags & SHF_WRITE) ||
		    (strcmp(section->name, ".go.module") != 0 &&
		     strcmp(section->name, ".noptrdata") != 0 && !file->sections_made_up) ||
		    searched++ >= MOST_SECTIONS_SEARCHED ||
		    !elf_file_read_section(file, section, &bytes))
			continue;
		relocate(file, section, &bytes);
		for (struct cursor words = cursor_over(bytes.bytes, bytes.size); words.left;) {
			struct cursor text =
				advanced(words, (uint64_t)WORDS_BEFORE_TEXT * table->word);

			if (elf_file_word(file, &words) != header)
				continue;
			struct cursor next = words;

			if (elf_file_word(file, &next) == names)
				return elf_file_word(file, &text);
		}
	}
	return 0;
}

static bool search_section(struct go_table *table, const struct elf_section *section)
{
	table->bytes.size = 0;
	if (!elf_file_read_section(table->file, section, &table->bytes))
		return false;
	relocate(table->file, section, &table->bytes);
	for (struct cursor at = cursor_over(table->bytes.bytes, table->bytes.size); at.left;
	     cursor_bytes(&at, table->word)) {
		if (!read_header(table, at))
			continue;
		const uint64_t end = section->header.sh_addr + table->bytes.size;

		if (table->text || table->version == GO_1_2 || table->version == GO_1_16)
			return true;
		table->text = text_from_module_data(table, end - at.left, end - table->names.left);
		return table->text;
	}
	return false;
}

struct go_table *go_table_open(const struct elf_file *file)
{
	if (!elf_file_is_go(file) && !file->sections_made_up)
		return NULL;
	AUTO_PTR(go_table) struct go_table *table = xcalloc(1, sizeof *table);
	const struct elf_section *own = elf_file_section(file, ".gopclntab")
						?: elf_file_section(file, ".data.rel.ro.gopclntab");
	uint32_t searched = 0;

	table->file = file;
	table->word = elf_file_is_64_bit(file) ? 8 : 4;
	if (own)
		return search_section(table, own) ? TAKE(table) : NULL;
	VECTOR_EACH(section, &file->sections)
		if ((!strcmp(section->name, file->sections_made_up ? ".data" : ".data.rel.ro") ||
		     !strcmp(section->name, file->sections_made_up ? ".text" : ".rodata")) &&
		    searched++ < MOST_SECTIONS_SEARCHED && search_section(table, section))
			return TAKE(table);
	return NULL;
}

void go_table_close(struct go_table *table)
{
	if (table)
		buffer_free(&table->bytes);
	free(table);
}

uint64_t go_table_count(const struct go_table *table)
{
	return table->count;
}

bool go_table_function(const struct go_table *table, uint64_t index, struct go_function *function)
{
	struct cursor record = record_of(table, index);

	*function = (struct go_function){ start_of(table, index), start_of(table, index + 1),
					  string_at(table->names, cursor_u32(&record)) };
	return !record.overrun && *function->name && function->start < function->end;
}

/* Each step of a program changes the value, and then says for how many instructions it holds. */
static bool run_program(const struct go_table *table, uint32_t program, uint64_t distance,
			uint32_t *value)
{
	struct cursor steps = advanced(table->programs, program);
	uint64_t reached = 0;

	*value = UINT32_MAX;
	for (uint32_t step = 0; program && step < MOST_LINE_STEPS; step++) {
		const uint32_t change = (uint32_t)cursor_varint(&steps);

		if (!change && step)
			break;
		*value += change & 1 ? ~(change >> 1) : change >> 1;
		reached += cursor_varint(&steps) * table->instruction_size;
		if (distance < reached)
			return !steps.overrun;
	}
	return false;
}

bool go_table_find_line(const struct go_table *table, uint64_t address,
			struct go_function *function, const char **file, uint32_t *line)
{
	uint64_t index = 0;
	uint32_t number;

	for (uint64_t left = table->count; left > 1; left -= left / 2)
		if (start_of(table, index + left / 2) <= address)
			index += left / 2;
	if (!go_table_function(table, index, function) || address < function->start ||
	    address >= function->end)
		return false;
	/* The name, the arguments' size, the deferred return and the program for the stack. */
	struct cursor record = advanced(record_of(table, index), 4 * sizeof(uint32_t));
	const uint32_t file_program = cursor_u32(&record), line_program = cursor_u32(&record);
	const uint64_t unit = table->version == GO_1_2 ? 0 : u32_at(record, sizeof(uint32_t));

	if (!run_program(table, file_program, address - function->start, &number) ||
	    !run_program(table, line_program, address - function->start, line))
		return false;
	struct cursor entry = advanced(table->units, (unit + number) * sizeof(uint32_t));

	*file = string_at(table->files, cursor_u32(&entry));
	return !entry.overrun && **file;
}
