#include "daemon/runtimes/python/code.h"

#include "lib/base/hash.h"
#include "lib/base/text.h"

enum {
	LARGEST_HEADER = 208,
	NO_LINE = 0,
};

static uint64_t frame_size_of(const struct python_layout *layout, const uint8_t *object)
{
	uint64_t words =
		layout->code.frame_words ? (uint32_t)int_at(object, layout->code.frame_words) : 0;

	if (layout->code.stack_words)
		words += (uint64_t)FRAME_HEADER_WORDS +
			 (uint32_t)int_at(object, layout->code.stack_words);
	return words * sizeof(uint64_t);
}

static bool find_bytecode(struct python_memory *memory, uint64_t address, const uint8_t *object,
			  struct code_header *header)
{
	const struct python_layout *layout = memory->layout;

	if (memory->interpreter.minor >= PYTHON_INLINES_CALLS) {
		header->bytecode.start = address + layout->code.bytecode;
		header->bytecode.size = word_at(object, OBJECT_SIZE) * INSTRUCTION_SIZE;
		header->first_traceable =
			(uint64_t)int_at(object, layout->code.first_traceable) * INSTRUCTION_SIZE;
	} else {
		const uint64_t bytes = word_at(object, layout->code.bytecode);

		header->bytecode.start = bytes + BYTES_DATA;
		header->bytecode.size = memory_word(memory, bytes + OBJECT_SIZE);
	}
	return header->bytecode.start <= INT64_MAX && header->bytecode.size &&
	       header->bytecode.size <= LONGEST_BYTECODE;
}

bool code_read_header(struct python_memory *memory, uint64_t address, struct code_header *header,
		      struct buffer *name)
{
	const struct python_layout *layout = memory->layout;
	const size_t size = memory->interpreter.minor >= PYTHON_INLINES_CALLS
				    ? layout->code.bytecode
				    : layout->code.line_table + sizeof(uint64_t);
	uint8_t object[LARGEST_HEADER];

	if (!memory_read(memory, address, object, size) ||
	    word_at(object, OBJECT_TYPE) != memory->interpreter.code_type)
		return false;
	*header = (struct code_header){
		.name = word_at(object, layout->code.name),
		.file = word_at(object, layout->code.file),
		.line_table = word_at(object, layout->code.line_table),
		.flags = (uint32_t)int_at(object, layout->code.flags),
		.first_line = (uint32_t)int_at(object, layout->code.first_line),
		.frame_size = frame_size_of(layout, object),
	};
	name->size = 0;
	if (!find_bytecode(memory, address, object, header) ||
	    !memory_add_string(memory, header->name, name) || !name->size)
		return false;
	header->name_hash = hash_bytes(name->bytes, name->size);
	return true;
}

struct line_writer {
	struct buffer *out;
	uint64_t offset;
	int64_t line, written;
};

/* The next `size` bytes of bytecode belong to the line. */
static void add_run(struct line_writer *writer, uint64_t size, int64_t line)
{
	if (size && line != writer->written) {
		buffer_add_varint(writer->out, writer->offset);
		buffer_add_varint(writer->out, line > 0 ? (uint64_t)line : NO_LINE);
		writer->written = line;
	}
	writer->offset += size;
}

/* 3.9: each pair of bytes says how long the line goes on, and then how it changes. */
static void decode_lnotab(struct cursor table, struct line_writer *writer)
{
	while (table.left) {
		add_run(writer, cursor_u8(&table), writer->line);
		writer->line += (int8_t)cursor_u8(&table);
	}
	add_run(writer, 1, writer->line);
}

/* 3.10: the change comes before the run. Code with no line of its own keeps the last. */
static void decode_line_table(struct cursor table, struct line_writer *writer)
{
	while (table.left) {
		const uint8_t size = cursor_u8(&table);
		const int8_t change = (int8_t)cursor_u8(&table);

		writer->line += change == INT8_MIN ? 0 : change;
		add_run(writer, size, writer->line);
	}
}

/* Six bits a byte, lowest first, with the sign in the lowest of all. */
static int64_t read_line_change(struct cursor *table)
{
	uint64_t value = 0;
	uint8_t byte = 0x40;

	for (uint32_t shift = 0; byte & 0x40 && shift < 36; shift += 6) {
		byte = cursor_u8(table);
		value |= (uint64_t)(byte & 0x3f) << shift;
	}
	return value & 1 ? -(int64_t)(value >> 1) : (int64_t)(value >> 1);
}

/* From 3.11: only an entry's first byte has its top bit set, so its columns can be passed over. */
static void decode_locations(struct cursor table, struct line_writer *writer)
{
	enum {
		SAME_LINE = 10,
		TWO_LINES_ON = 12,
		NO_COLUMNS = 13,
		LONG_FORM = 14,
	};

	while (table.left) {
		const uint8_t first = cursor_u8(&table);
		const uint8_t form = first >> 3 & 15;

		if (!(first & 0x80))
			continue;
		if (form == NO_COLUMNS || form == LONG_FORM)
			writer->line += read_line_change(&table);
		else if (form >= SAME_LINE && form <= TWO_LINES_ON)
			writer->line += form - SAME_LINE;
		add_run(writer, ((first & 7U) + 1) * (uint64_t)INSTRUCTION_SIZE, writer->line);
	}
}

static void add_lines(struct python_memory *memory, const struct code_header *header,
		      struct buffer *out)
{
	AUTO(buffer_free) struct buffer bytes = { 0 };
	struct line_writer writer = { .out = out, .line = (int64_t)header->first_line };

	if (!memory_add_bytes(memory, header->line_table, LONGEST_LINE_TABLE, &bytes))
		return;
	const struct cursor table = cursor_over(bytes.bytes, bytes.size);

	if (memory->interpreter.minor >= PYTHON_INLINES_CALLS)
		decode_locations(table, &writer);
	else if (memory->interpreter.minor == PYTHON_OLDEST)
		decode_lnotab(table, &writer);
	else
		decode_line_table(table, &writer);
}

bool code_describe(struct python_memory *memory, const struct code_header *header,
		   struct buffer *name, struct buffer *out)
{
	AUTO(buffer_free) struct buffer file = { 0 }, lines = { 0 };

	if (!memory_add_string(memory, header->file, &file))
		return false;
	add_lines(memory, header, &lines);
	buffer_add_varint(out, header->first_line);
	channel_add_string(out, buffer_text(name));
	channel_add_string(out, file.size ? buffer_text(&file) : "<string>");
	buffer_add_varint(out, lines.size);
	buffer_add(out, lines.bytes, lines.size);
	return true;
}

bool code_is_generated(struct python_memory *memory, const struct code_header *header)
{
	AUTO(buffer_free) struct buffer file = { 0 };

	memory_add_string(memory, header->file, &file);
	return !file.size ||
	       (*buffer_text(&file) == '<' && !text_starts_with(buffer_text(&file), "<frozen "));
}
