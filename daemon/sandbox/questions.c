#include "daemon/sandbox/questions.h"

#include <stdio.h>

enum {
	MOST_SEGMENTS = 256
};

static struct buffer *begin(struct inspector *inspector, const struct inspected_file *file)
{
	struct buffer *question = inspector_question(inspector);

	buffer_add_varint(question, file->kind);
	channel_add_string(question, file->path);
	channel_add_string(question, file->identity);
	return question;
}

bool ask_identity(struct inspector *inspector, const struct inspected_file *file,
		  char identity[IDENTITY_SIZE])
{
	struct cursor answer;

	begin(inspector, file);
	if (!inspector_ask(inspector, MESSAGE_IDENTITY, file->fd, file->path, &answer))
		return false;
	const char *text = cursor_string(&answer);
	const char *digits = text + (text_starts_with(text, "content:") ? strlen("content:") : 0);

	/* Reports build file names from it. */
	return *digits && !digits[strspn(digits, "0123456789abcdef")] &&
	       snprintf(identity, IDENTITY_SIZE, "%s", text) < IDENTITY_SIZE;
}

bool ask_symbols(struct inspector *inspector, const struct inspected_file *file,
		 const uint64_t *offsets, size_t count, struct tally *names, uint32_t image)
{
	struct tally_image *named = tally_image(names, image);
	struct cursor answer;

	buffer_add(begin(inspector, file), offsets, count * sizeof *offsets);
	if (!inspector_ask(inspector, MESSAGE_SYMBOLS, file->fd, file->path, &answer))
		return false;
	const uint64_t level = cursor_varint(&answer), segments = cursor_varint(&answer);

	if (level > NAMES_FULL || segments > MOST_SEGMENTS)
		return false;
	named->names = (enum image_names)level;
	VECTOR_SPLICE(&named->segments, 0, named->segments.count, segments);
	VECTOR_EACH(segment, &named->segments)
		cursor_copy(&answer, segment, sizeof *segment);
	for (; count && answer.left; count--) {
		struct image_symbol symbol = { .offset = cursor_varint(&answer) };

		symbol.size = cursor_varint(&answer);
		symbol.name = cursor_string(&answer);
		if (*symbol.name && strlen(symbol.name) <= LONGEST_SYMBOL &&
		    symbol.offset + symbol.size > symbol.offset)
			tally_add_symbol(names, image, symbol);
	}
	return !answer.overrun;
}

bool ask_unwind_rows(struct inspector *inspector, const struct inspected_file *file,
		     uint64_t offset, unwind_row_list *rows)
{
	struct cursor answer;

	buffer_add_varint(begin(inspector, file), offset);
	if (!inspector_ask(inspector, MESSAGE_UNWIND_ROWS, file->fd, file->path, &answer))
		return false;
	const size_t count = answer.left / sizeof *rows->items;

	if (!count)
		return false;
	VECTOR_SPLICE(rows, 0, rows->count, count);
	cursor_copy(&answer, rows->items, count * sizeof *rows->items);
	VECTOR_EACH(row, rows)
		if (row->end < row->start || (row > rows->items && row->start != row[-1].end))
			return false;
	return count <= UNWIND_PAGE && rows->items[0].start == offset - offset % UNWIND_PAGE &&
	       rows->items[count - 1].end == rows->items[0].start + UNWIND_PAGE;
}

const char *ask_variable(struct inspector *inspector, const struct inspected_file *file,
			 uint64_t offset, uint64_t distance, uint64_t *inside, uint64_t *reach)
{
	struct buffer *question = begin(inspector, file);
	struct cursor answer;

	buffer_add_varint(question, offset);
	buffer_add_varint(question, distance);
	if (!inspector_ask(inspector, MESSAGE_VARIABLE, file->fd, file->path, &answer))
		return NULL;
	*reach = cursor_varint(&answer);
	*inside = cursor_varint(&answer);
	const char *name = cursor_string(&answer);

	return *name && strlen(name) <= LONGEST_SYMBOL ? name : NULL;
}
