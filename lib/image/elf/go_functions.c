/* The function table of Go 1.18 and later, which the runtime needs and so survives stripping. */
#include "lib/image/elf/image_state.h"

#define GO_1_18 UINT32_C(0xfffffff0)
#define GO_1_20 UINT32_C(0xfffffff1)

enum {
	TEXT_PADDING_LIMIT = 64
};

struct go_table {
	struct cursor names, functions;
	uint64_t count, text;
};

const struct elf_section *go_function_section(const struct elf_file *file)
{
	return elf_file_section(file, ".gopclntab")
		       ?: elf_file_section(file, ".data.rel.ro.gopclntab");
}

static struct cursor advanced(struct cursor cursor, uint64_t distance)
{
	cursor_bytes(&cursor, distance);
	return cursor;
}

/*
 * Some tables leave the address of Go's code as 0, to be filled in later. It is taken to be that of
 * .text, if the two sizes agree.
 */
static uint64_t infer_text(const struct elf_file *file, const struct go_table *table)
{
	const struct elf_section *text = elf_file_section(file, ".text");
	struct cursor end = advanced(table->functions, table->count * 8);

	return text && text->header.sh_size - cursor_u32(&end) < TEXT_PADDING_LIMIT
		       ? text->header.sh_addr
		       : 0;
}

static bool read_header(const struct elf_file *file, const struct buffer *bytes,
			struct go_table *table)
{
	const struct cursor whole = cursor_over(bytes->bytes, bytes->size);
	struct cursor header = whole;
	const uint32_t magic = cursor_u32(&header);

	cursor_u32(&header); /* the sizes of instructions and pointers */
	table->count = elf_file_word(file, &header);
	elf_file_word(file, &header); /* the number of files */
	table->text = elf_file_word(file, &header);
	table->names = advanced(whole, elf_file_word(file, &header));
	cursor_array(&header, 3, elf_file_is_64_bit(file) ? 8 : 4); /* tables for lines */
	table->functions = advanced(whole, elf_file_word(file, &header));
	if (!table->text)
		table->text = infer_text(file, table);
	return (magic == GO_1_18 || magic == GO_1_20) && table->text &&
	       table->count < table->functions.left / 8;
}

bool elf_image_add_go_functions(struct elf_image *image)
{
	AUTO(buffer_free) struct buffer bytes = { 0 };
	struct go_table table;

	if (!elf_file_read_section(image->file, go_function_section(image->file), &bytes) ||
	    !read_header(image->file, &bytes, &table))
		return false;
	struct cursor index = table.functions;

	for (uint32_t start = cursor_u32(&index), end; table.count--; start = end) {
		struct cursor record = advanced(table.functions, cursor_u32(&index) + UINT64_C(4));
		struct cursor name = advanced(table.names, cursor_u32(&record));
		struct symbol_entry entry = { .rank = RANK_GLOBAL };

		end = cursor_u32(&index);
		entry.size = (end - start) & SYMBOL_SIZE_LIMIT;
		if (end > start && !record.overrun && !name.overrun &&
		    elf_image_offset_of(image, table.text + start, &entry.start))
			symbol_table_add(&image->functions, entry, cursor_string(&name), "");
	}
	return true;
}
