#include "daemon/sandbox/answers.h"

#include "daemon/sandbox/questions.h"
#include "daemon/sources/paths/sites.h"

static void add_name(struct buffer *answer, const char *name)
{
	buffer_add(answer, name, strnlen(name, LONGEST_SYMBOL));
	buffer_add_byte(answer, '\0');
}

static bool answer_symbols(struct elf_image *image, struct cursor offsets, struct buffer *answer)
{
	const segment_list *segments = elf_image_segments(image);
	struct image_symbol last = { 0 }, symbol;

	buffer_add_varint(answer, elf_image_names(image));
	buffer_add_varint(answer, segments->count);
	buffer_add(answer, segments->items, segments->count * sizeof *segments->items);
	while (offsets.left) {
		const uint64_t offset = cursor_u64(&offsets);

		if (offset - last.offset < last.size ||
		    !elf_image_find_symbol(image, offset, &symbol))
			continue;
		buffer_add_varint(answer, symbol.offset);
		buffer_add_varint(answer, symbol.size);
		add_name(answer, symbol.name);
		last = symbol;
	}
	return true;
}

static bool answer_unwind_rows(struct elf_image *image, struct cursor question,
			       struct buffer *answer)
{
	AUTO_VECTOR unwind_row_list rows = { 0 };

	elf_image_unwind_rows(image, cursor_varint(&question), &rows);
	buffer_add(answer, rows.items, rows.count * sizeof *rows.items);
	return true;
}

static bool answer_variable(struct elf_image *image, struct cursor question, struct buffer *answer)
{
	const uint64_t offset = cursor_varint(&question), distance = cursor_varint(&question);
	struct image_symbol variable;

	/* A mapping starts on a page boundary, which may be before its segment does. */
	VECTOR_EACH(code, elf_image_segments(image)) {
		if (offset >= code->offset + code->size)
			continue;
		const uint64_t start = code->address + (offset - code->offset);
		const bool found = elf_image_find_variable(image, start + distance, &variable);

		buffer_add_varint(answer, elf_image_end(image) - start);
		buffer_add_varint(answer, found ? start + distance - variable.offset : 0);
		add_name(answer, found ? variable.name : "");
		return true;
	}
	return false;
}

bool answer_about_image(struct elf_image *image, enum message_type type, struct cursor question,
			struct buffer *answer)
{
	switch (type) {
	case MESSAGE_IDENTITY:
		channel_add_string(answer, elf_image_identity(image));
		return true;
	case MESSAGE_SYMBOLS:
		return answer_symbols(image, question, answer);
	case MESSAGE_UNWIND_ROWS:
		return answer_unwind_rows(image, question, answer);
	case MESSAGE_VARIABLE:
		return answer_variable(image, question, answer);
	case MESSAGE_SITES:
		return sites_answer(image, question, answer);
	default:
		return false;
	}
}
