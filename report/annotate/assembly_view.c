/*
 * pcannotate --assembly: each sampled function, hottest first, with counts beside its instructions.
 *
 * objdump takes as long to start on a large program as to disassemble 100 kB of it, so functions
 * that lie close together share one run. Source is interleaved here, not by objdump, which would
 * know nothing of search directories and archives.
 */
#include <errno.h>
#include <inttypes.h>

#include "report/annotate/annotation.h"
#include "report/annotate/jumps.h"
#include "report/annotate/objdump.h"
#include "report/annotate/operands.h"
#include "report/profile/escape.h"
#include "report/profile/naming.h"

enum {
	SHARED_RUN_GAP = 128 * 1024,
	/* Code with no symbol is shown from its first sample to a little past its last. */
	UNNAMED_GAP = 256,
	UNNAMED_TAIL = 16,
};

struct instruction {
	uint64_t offset;
	text_list lines; /* the lines to print, which end with the instruction's own */
};

/* A function, or a run of samples in code that has no symbol. */
struct stretch {
	uint32_t image, function;
	uint64_t offset, size, address, weight;
	const struct spot *spots, *spots_end;
	VECTOR(struct instruction) instructions;
};

typedef VECTOR(struct stretch) stretch_list;

/* Stretches in ascending order that await their instructions. */
struct batch {
	struct stretch *next, *end;
	struct profile *profile;
	struct elf_image *file;
};

static void free_stretches(stretch_list *stretches)
{
	VECTOR_EACH(stretch, stretches) {
		VECTOR_EACH(instruction, &stretch->instructions)
			text_list_free(&instruction->lines);
		VECTOR_FREE(&stretch->instructions);
	}
	VECTOR_FREE(stretches);
}

static bool is_shown(struct annotation *annotation, uint32_t function)
{
	const struct annotate_options *options = annotation->options;

	return annotation_reaches_threshold(annotation, annotation->function_totals[function]) &&
	       ((!options->included_files.count && !options->excluded_files.count) ||
		annotation_wants_file(annotation,
				      profile_function_source(annotation->profile, function).file));
}

static struct stretch stretch_from(const struct annotation *annotation, const struct spot *first)
{
	const struct profile_function *function =
		profile_function(annotation->profile, first->key.function);
	const struct spot *last = first, *end = annotation->spots.items + annotation->spots.count;
	const uint64_t offset = function->size ? function->offset : first->key.offset;

	while (last + 1 < end && last[1].key.function == first->key.function &&
	       last[1].key.image == first->key.image &&
	       (function->size || last[1].key.offset - last->key.offset <= UNNAMED_GAP))
		last++;
	return (struct stretch){
		.image = first->key.image,
		.function = first->key.function,
		.offset = offset,
		.size = function->size ?: last->key.offset - offset + UNNAMED_TAIL,
		.address = profile_address(annotation->profile, first->key.image, offset),
		.weight = annotation_weight(annotation,
					    annotation->function_totals[first->key.function]),
		.spots = first,
		.spots_end = last + 1,
	};
}

static void list_stretches(struct annotation *annotation, stretch_list *stretches)
{
	const struct spot *end = annotation->spots.items + annotation->spots.count;

	for (const struct spot *spot = annotation->spots.items; spot < end;) {
		const struct stretch stretch = stretch_from(annotation, spot);
		struct stretch *previous =
			stretches->count ? &stretches->items[stretches->count - 1] : NULL;

		spot = stretch.spots_end;
		if (previous && previous->image == stretch.image &&
		    stretch.offset - previous->offset < previous->size)
			previous->size = stretch.offset - previous->offset;
		if (is_shown(annotation, stretch.function))
			VECTOR_PUSH(stretches, stretch);
	}
}

static void take_instruction(void *context, uint64_t address, const text_list *before,
			     const char *line)
{
	struct batch *batch = context;

	while (batch->next < batch->end && address >= batch->next->address + batch->next->size)
		batch->next++;
	if (batch->next == batch->end || address < batch->next->address)
		return;
	struct instruction instruction = { .offset = batch->next->offset + address -
						     batch->next->address };

	VECTOR_EACH(text, before)
		VECTOR_PUSH(&instruction.lines, xstrdup(*text));
	VECTOR_PUSH(&instruction.lines,
		    operands_rename(batch->profile, batch->next->image, batch->file, line));
	VECTOR_PUSH(&batch->next->instructions, instruction);
}

static bool disassemble_image(struct annotation *annotation, struct batch all, struct error *err)
{
	const struct image_wanted wanted = naming_wanted(annotation->profile, all.next->image);
	AUTO_PTR(elf_image)
	struct elf_image *file = image_locate(naming_search(annotation->profile), &wanted, err);
	AUTO_FREE char *path =
		file && elf_image_code_path(file) ? elf_image_plain_path(file) : NULL;
	struct batch batch = { .end = all.next, .profile = annotation->profile, .file = file };
	struct disassembly_request request = {
		.path = path,
		.bare_machine = file ? elf_image_bare_machine(file) : NULL,
		.arguments = &annotation->options->objdump_arguments,
		.take = take_instruction,
		.context = &batch,
	};

	if (!request.path)
		return file && fail(err, "only its debug file was found; use --image-path");
	for (struct stretch *stretch = all.next; stretch < all.end; stretch++)
		stretch->address = segment_list_address(elf_image_segments(file), stretch->offset);
	while ((batch.next = batch.end) < all.end) {
		request.start = batch.next->address;
		request.bare_shift = batch.next->address - batch.next->offset;
		if (wanted.kind == IMAGE_MODULE)
			request.section =
				elf_image_section_at(file, request.start, &request.section_address);
		do {
			request.end = batch.end->address + batch.end->size;
		} while (++batch.end < all.end && wanted.kind != IMAGE_MODULE &&
			 batch.end->address - request.end < SHARED_RUN_GAP);
		if ((request.section || wanted.kind != IMAGE_MODULE) &&
		    !objdump_disassemble(&request, err))
			return false;
	}
	return true;
}

/* An image that cannot be disassembled costs a warning; a missing objdump ends the command. */
static bool disassemble(struct annotation *annotation, stretch_list *stretches, struct error *err)
{
	struct stretch *end = stretches->items + stretches->count;

	for (struct batch batch = { .end = stretches->items }; (batch.next = batch.end) < end;) {
		const uint32_t image = batch.next->image;

		while (batch.end < end && batch.end->image == image)
			batch.end++;
		if (tally_image(&annotation->profile->tally, image)->kind == IMAGE_SOURCE ||
		    disassemble_image(annotation, batch, err))
			continue;
		if (err->code == ENOENT)
			return false;
		profile_warn(annotation->profile, "no assembly for %s: %s",
			     profile_image_path(annotation->profile, image), err->message);
	}
	return true;
}

static void add_plain_line(const struct annotation *annotation, const char *text,
			   struct buffer *out)
{
	annotation_add_line(annotation, NO_FIGURES, text, out);
	buffer_add_byte(out, '\n');
}

/* A stretch's lines are gathered before any is written, since an arrow runs past many. */
struct body {
	text_list texts;
	VECTOR(const char *) instructions; /* NULL for a line that is none */
	VECTOR(figure_row) figures;
};

static void body_free(struct body *body)
{
	text_list_free(&body->texts);
	VECTOR_FREE(&body->instructions);
	VECTOR_FREE(&body->figures);
}

static void body_add(struct body *body, const char *text, bool is_instruction, figure_row figures)
{
	VECTOR_PUSH(&body->texts, xstrdup(text));
	VECTOR_PUSH(&body->instructions, is_instruction ? text : NULL);
	VECTOR_PUSH(&body->figures, figures);
}

static void body_write(const struct annotation *annotation, const struct body *body,
		       struct buffer *out)
{
	AUTO(text_list_free) text_list gutters = { 0 };

	if (annotation->options->draws_jumps)
		jumps_draw(body->instructions.items, body->instructions.count, &gutters);
	for (size_t i = 0; i < body->texts.count; i++) {
		AUTO_FREE char *text = xasprintf("%s%s", gutters.count ? gutters.items[i] : "",
						 body->texts.items[i]);

		annotation_add_line(annotation, body->figures.items[i], text, out);
		buffer_add_byte(out, '\n');
	}
}

static void add_source(struct annotation *annotation, uint32_t image, uint64_t offset,
		       struct source_line *shown, struct body *body)
{
	const struct source_line at = profile_source_at(annotation->profile, image, offset);

	if (!at.file || !at.line || (at.file == shown->file && at.line == shown->line))
		return;
	const struct source_file *file = annotation_source(annotation, at.file, image);
	const bool has_text = file && at.line <= file->lines.count;

	if (at.file != shown->file || !has_text) {
		AUTO_FREE char *place = xasprintf("/* %s:%" PRIu32 " */", at.file, at.line);

		body_add(body, place, false, NO_FIGURES);
	}
	if (has_text)
		body_add(body, file->lines.items[at.line - 1], false, NO_FIGURES);
	*shown = at;
}

static void add_stretch(struct annotation *annotation, const struct stretch *stretch,
			struct buffer *out)
{
	const struct instruction *last =
		stretch->instructions.items + stretch->instructions.count - 1;
	const struct spot *spot = stretch->spots;
	struct source_line shown = { 0 };
	AUTO(body_free) struct body body = { 0 };

	VECTOR_EACH(instruction, &stretch->instructions) {
		const text_list *lines = &instruction->lines;
		figure_row figures = NO_FIGURES;

		/* A sample inside an instruction, as after a lock prefix, belongs to it. */
		while (spot < stretch->spots_end &&
		       (instruction == last || spot->key.offset < instruction[1].offset))
			annotation_add(annotation, &figures, spot++->figures);
		if (annotation->options->source)
			add_source(annotation, stretch->image, instruction->offset, &shown, &body);
		for (size_t i = 0; i + 1 < lines->count; i++)
			body_add(&body, lines->items[i], false, NO_FIGURES);
		body_add(&body, lines->items[lines->count - 1], true, figures);
	}
	body_write(annotation, &body, out);
}

static void add_title(struct annotation *annotation, const struct stretch *stretch,
		      const struct stretch *previous, struct buffer *out)
{
	add_plain_line(annotation, "", out);
	if (previous && previous->function == stretch->function)
		return;
	if (!previous || previous->image != stretch->image) {
		AUTO_FREE char *title =
			xasprintf("Disassembly of %s:",
				  profile_image_path(annotation->profile, stretch->image));

		add_plain_line(annotation, title, out);
		add_plain_line(annotation, "", out);
	}
	buffer_printf(out, "%016" PRIx64 " <", stretch->address);
	text_add_printable(out, profile_function_name(annotation->profile, stretch->function));
	buffer_add_text(out, ">:");
	annotation_add_function_total(annotation, stretch->function, out);
	buffer_add_byte(out, '\n');
}

static int compare_stretches(const void *left, const void *right)
{
	const struct stretch *a = left, *b = right;

	return COMPARE(b->weight, a->weight) ?: COMPARE(a->function, b->function) ?: COMPARE(a->offset, b->offset);
}

bool annotate_assembly(struct annotation *annotation, FILE *out, struct error *err)
{
	AUTO(free_stretches) stretch_list stretches = { 0 };
	AUTO(buffer_free) struct buffer text = { 0 };
	const struct stretch *previous = NULL;

	list_stretches(annotation, &stretches);
	if (!stretches.count)
		return fail(err,
			    "no function passes --threshold, --include-file and --exclude-file");
	if (!disassemble(annotation, &stretches, err))
		return false;
	VECTOR_SORT(&stretches, compare_stretches);
	annotation_add_heading(annotation, &text);
	VECTOR_EACH(stretch, &stretches) {
		if (!stretch->instructions.count)
			continue;
		add_title(annotation, stretch, previous, &text);
		add_stretch(annotation, stretch, &text);
		flush_buffer(&text, out);
		previous = stretch;
	}
	return previous || fail(err, "no sampled code could be disassembled");
}
