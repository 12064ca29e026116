#include "daemon/process/elf_questions.h"

#include <stdio.h>
#include <sys/param.h>

#include "lib/image/code/way_out.h"
#include "lib/image/functions.h"

enum {
	MOST_SEGMENTS = 256
};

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
		    !elf_image_function_at(image, offset, &symbol))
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

static bool answer_identity(struct elf_image *image, struct cursor question, struct buffer *answer)
{
	(void)question;
	channel_add_string(answer, elf_image_identity(image));
	uint64_t code_end = 0;

	VECTOR_EACH(code, elf_image_segments(image))
		code_end = MAX(code_end, code->offset + code->size);
	buffer_add_varint(answer, code_end);
	return true;
}

static bool answer_call_site(struct elf_image *image, struct cursor question, struct buffer *answer)
{
	const struct call_site site = elf_image_call_site(image, cursor_varint(&question));

	buffer_add(answer, &site, sizeof site);
	return true;
}

static bool answer_way_out(struct elf_image *image, struct cursor question, struct buffer *answer)
{
	const struct unwind_row row = elf_image_way_out(image, cursor_varint(&question));

	buffer_add(answer, &row, sizeof row);
	return true;
}

static bool answer_member(int fd, struct cursor question, struct buffer *answer)
{
	struct archive_member member;

	if (!archive_member_at(fd, cursor_varint(&question), &member))
		return false;
	buffer_add(answer, &member, sizeof member);
	return true;
}

/*
 * The answers above run in the sandbox. The functions below ask, and trust nothing that they get.
 */
SANDBOX_QUESTION(identity_question, .about_image = answer_identity)
SANDBOX_QUESTION(symbols_question, .about_image = answer_symbols)
SANDBOX_QUESTION(unwind_rows_question, .about_image = answer_unwind_rows)
SANDBOX_QUESTION(call_site_question, .about_image = answer_call_site)
SANDBOX_QUESTION(way_out_question, .about_image = answer_way_out)
SANDBOX_QUESTION(member_question, .about_file = answer_member)
SANDBOX_QUESTION(variable_question, .about_image = answer_variable)

static struct buffer *begin(struct sandbox *sandbox, const struct asked_file *file)
{
	struct buffer *question = sandbox_question(sandbox);

	buffer_add_varint(question, file->kind);
	channel_add_string(question, file->path);
	channel_add_string(question, file->identity);
	return question;
}

bool ask_identity(struct sandbox *sandbox, const struct asked_file *file,
		  char identity[IDENTITY_SIZE], uint64_t *code_end)
{
	struct cursor answer;

	begin(sandbox, file);
	if (!sandbox_ask(sandbox, &identity_question, file->fd, file->path, &answer))
		return false;
	const char *text = cursor_string(&answer);
	const char *digits = text + (text_starts_with(text, "content:") ? strlen("content:") : 0);

	*code_end = cursor_varint(&answer);
	/* Reports build file names from it. */
	return *digits && !digits[strspn(digits, "0123456789abcdef")] &&
	       snprintf(identity, IDENTITY_SIZE, "%s", text) < IDENTITY_SIZE;
}

bool ask_symbols(struct sandbox *sandbox, const struct asked_file *file, const uint64_t *offsets,
		 size_t count, struct tally *names, uint32_t image)
{
	struct tally_image *named = tally_image(names, image);
	struct cursor answer;

	buffer_add(begin(sandbox, file), offsets, count * sizeof *offsets);
	if (!sandbox_ask(sandbox, &symbols_question, file->fd, file->path, &answer))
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
		AUTO_FREE char *by_address =
			*symbol.name ? NULL
				     : address_name(named->key.path,
						    segment_list_address(&named->segments,
									 symbol.offset));

		symbol.name = by_address ?: symbol.name;
		if (!answer.overrun && strlen(symbol.name) <= LONGEST_SYMBOL &&
		    symbol.offset + symbol.size > symbol.offset)
			tally_add_symbol(names, image, symbol);
	}
	return !answer.overrun;
}

bool ask_unwind_rows(struct sandbox *sandbox, const struct asked_file *file, uint64_t offset,
		     unwind_row_list *rows)
{
	struct cursor answer;

	buffer_add_varint(begin(sandbox, file), offset);
	if (!sandbox_ask(sandbox, &unwind_rows_question, file->fd, file->path, &answer))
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

/* For an answer of a fixed size. Without one, `result` stays as it is. */
static void ask_about_offset(struct sandbox *sandbox, const struct question *question,
			     const struct asked_file *file, uint64_t offset, void *result,
			     size_t size)
{
	struct cursor answer;

	buffer_add_varint(begin(sandbox, file), offset);
	if (sandbox_ask(sandbox, question, file->fd, file->path, &answer))
		cursor_copy(&answer, result, size);
}

struct call_site ask_call_site(struct sandbox *sandbox, const struct asked_file *file,
			       uint64_t offset)
{
	struct call_site site = { 0 };

	ask_about_offset(sandbox, &call_site_question, file, offset, &site, sizeof site);
	return site;
}

struct unwind_row ask_way_out(struct sandbox *sandbox, const struct asked_file *file,
			      uint64_t offset)
{
	struct unwind_row row = { .kind = UNWIND_NO_TABLE };

	ask_about_offset(sandbox, &way_out_question, file, offset, &row, sizeof row);
	return row;
}

bool ask_member(struct sandbox *sandbox, int fd, const char *path, uint64_t offset,
		struct archive_member *member)
{
	struct cursor answer;

	buffer_add_varint(sandbox_question(sandbox), offset);
	if (!archive_may_hold_code(fd, offset) ||
	    !sandbox_ask(sandbox, &member_question, fd, path, &answer))
		return false;
	cursor_copy(&answer, member, sizeof *member);
	member->name[sizeof member->name - 1] = '\0';
	return member->start && member->start <= offset && *member->name &&
	       !strstr(member->name, "..");
}

const char *ask_variable(struct sandbox *sandbox, const struct asked_file *file, uint64_t offset,
			 uint64_t distance, uint64_t *inside, uint64_t *reach)
{
	struct buffer *question = begin(sandbox, file);
	struct cursor answer;

	buffer_add_varint(question, offset);
	buffer_add_varint(question, distance);
	if (!sandbox_ask(sandbox, &variable_question, file->fd, file->path, &answer))
		return NULL;
	*reach = cursor_varint(&answer);
	*inside = cursor_varint(&answer);
	const char *name = cursor_string(&answer);

	return *name && strlen(name) <= LONGEST_SYMBOL ? name : NULL;
}
