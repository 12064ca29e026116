/*
 * Builds the rows of one page of an image.
 *
 * Sources are tried from the best down, and each passes what it does not cover to the next:
 * .eh_frame, .debug_frame, the sections that linkers generate, and idioms in the code itself.
 * The work is done in link-time addresses, which become offsets at the end.
 */
#include "lib/image/unwind/unwind_rows.h"

#include <sys/param.h>

#include "lib/image/elf/image_state.h"
#include "lib/image/unwind/unwind_idioms.h"
#include "lib/image/unwind/unwind_tables.h"

enum {
	CODE_MARGIN = 32, /* read around a page, for idioms that cross its edges */
	GO_FUNCTION_ALIGNMENT = 16,
	USUAL_ROWS = UNWIND_PAGE / 16,
};

struct page {
	struct elf_image *image;
	const struct unwind_tables *tables;
	const struct image_segment *segment;
	struct cfi_output output;
	struct buffer code; /* read when first needed */
	uint64_t code_address;
};

typedef void page_cover(struct page *page, uint64_t end);

static void cover_from_code(struct page *page, uint64_t end)
{
	const struct image_segment *segment = page->segment;
	const struct elf_file *file = page->image->file;

	if (page->output.from >= MIN(end, page->output.to))
		return;
	if (!page->code.size) {
		const uint64_t from = page->output.from - segment->address;
		const uint64_t first = from - MIN(from, CODE_MARGIN);
		const uint64_t last =
			MIN(page->output.to - segment->address + CODE_MARGIN, segment->size);

		page->code_address = segment->address + first;
		if (elf_file_unchanged(file))
			elf_file_read(file, segment->offset + first, last - first, &page->code);
	}
	idioms_cover_code(page->tables->machine, cfi_bytes_of(&page->code, page->code_address), end,
			  &page->output);
}

static void cover_from_entry(struct page *page, uint64_t end)
{
	const struct unwind_tables *tables = page->tables;

	cover_from_code(page, MIN(tables->entry, end));
	cfi_output_add(&page->output, MIN(tables->entry_end, end),
		       &(struct unwind_row){ .kind = UNWIND_OUTERMOST });
	cover_from_code(page, end);
}

static void cover_from_linker_sections(struct page *page, uint64_t end)
{
	VECTOR_EACH(section, &page->tables->linker_sections) {
		const uint64_t last = MIN(section->address + section->contents.size, end);

		if (last <= page->output.from || section->address >= last ||
		    section->address >= page->output.to)
			continue;
		cover_from_entry(page, section->address);
		section->cover(page->tables->machine,
			       cfi_bytes_of(&section->contents, section->address), last,
			       &page->output);
	}
	cover_from_entry(page, end);
}

static void imply_frame_pointer(unwind_row_list *rows, uint64_t from)
{
	for (size_t i = rows->count; i > 0 && rows->items[i - 1].start >= from; i--)
		if (rows->items[i - 1].kind == UNWIND_RULES)
			rows->items[i - 1].flags |= UNWIND_IMPLIED_FRAME_POINTER;
}

static void cover_from_table(struct page *page, const struct cfi_table *table, uint64_t end,
			     page_cover *cover_gap)
{
	struct cfi_output *output = &page->output;
	struct cfi_function function;

	end = MIN(end, output->to);
	for (size_t i = cfi_table_search(table, output->from);
	     output->from < end && i < table->index.count && table->index.items[i].start < end;
	     i++) {
		/* The kernel fixes a signal frame's layout, so idioms describe it in full. */
		if (!cfi_table_function(table, i, &function) || function.signal_frame)
			continue;
		cover_gap(page, MIN(function.start, end));
		const uint64_t from = output->from;

		function.end = MIN(function.end, end);
		/* On arm64, an entry point says what it is only after its first instruction. */
		if (function.start == page->tables->entry &&
		    table->machine->elf_machine == EM_AARCH64)
			cfi_output_add(output, MIN(function.start + 4, end),
				       &(struct unwind_row){ .kind = UNWIND_OUTERMOST });
		cfi_run(table->machine, &function, output);
		if (table->debug_frame && page->tables->go)
			imply_frame_pointer(output->rows, from);
	}
	cover_gap(page, end);
}

static void cover_from_debug_frame(struct page *page, uint64_t end)
{
	cover_from_table(page, &page->tables->debug_frame, end, cover_from_linker_sections);
}

static void cover_from_eh_frame(struct page *page, uint64_t end)
{
	cover_from_table(page, &page->tables->eh_frame, end, cover_from_debug_frame);
}

/*
 * What Go's tables do not say about its runtime: where a goroutine's or the scheduler's stack
 * begins, and where a goroutine borrows the scheduler's stack. NULL for any other function.
 */
static const struct unwind_row *go_runtime_row(const char *name)
{
	static const struct {
		const char *name;
		struct unwind_row row;
	} known[] = {
		{ "runtime.goexit", { .kind = UNWIND_OUTERMOST } },
		{ "runtime.mcall", { .kind = UNWIND_OUTERMOST } },
		{ "runtime.mstart", { .kind = UNWIND_OUTERMOST } },
		{ "runtime.rt0_go", { .kind = UNWIND_OUTERMOST } },
		{ "runtime.asmcgocall", { .flags = UNWIND_SWITCHES_STACK } },
		{ "runtime.morestack", { .flags = UNWIND_SWITCHES_STACK } },
		{ "runtime.systemstack", { .flags = UNWIND_SWITCHES_STACK } },
		{ "runtime.goschedImpl", { .flags = UNWIND_LEAVES_FIBER } },
		{ "runtime.preemptPark", { .flags = UNWIND_LEAVES_FIBER } },
	};

	for (size_t i = 0; i < COUNT_OF(known); i++) {
		if (!text_starts_with(name, known[i].name))
			continue;
		const char *suffix = name + strlen(known[i].name);

		if (!*suffix || strcmp(suffix, ".abi0") == 0)
			return &known[i].row;
	}
	return NULL;
}

static void cover_go_runtime(struct page *page)
{
	const uint64_t shift = page->segment->address - page->segment->offset;
	const uint64_t from = page->output.from - shift, to = page->output.to - shift;
	struct image_symbol symbol;

	for (uint64_t at = from; at - from < to - from; at += GO_FUNCTION_ALIGNMENT) {
		const struct unwind_row *row = elf_image_find_symbol(page->image, at, &symbol)
						       ? go_runtime_row(symbol.name)
						       : NULL;

		if (!row)
			continue;
		cover_from_eh_frame(page, symbol.offset + shift);
		cfi_output_add(&page->output, symbol.offset + symbol.size + shift, row);
	}
}

/* Continues `offsets` as far as the segment goes. */
static void cover_segment(struct elf_image *image, const struct image_segment *segment,
			  struct cfi_output *offsets)
{
	const uint64_t shift = segment->address - segment->offset;
	const uint64_t end = MIN(segment->offset + segment->size, offsets->to);
	AUTO_VECTOR unwind_row_list rows = { 0 };
	struct page page = {
		.image = image,
		.tables = image->unwind,
		.segment = segment,
		.output = { &rows, offsets->from + shift, end + shift },
	};

	if (offsets->from >= end)
		return;
	VECTOR_RESERVE(&rows, USUAL_ROWS);
	if (page.tables->go)
		cover_go_runtime(&page);
	cover_from_eh_frame(&page, page.output.to);
	buffer_free(&page.code);
	VECTOR_EACH(row, &rows)
		cfi_output_add(offsets, row->end - shift, row);
}

void elf_image_unwind_rows(struct elf_image *image, uint64_t offset, unwind_row_list *rows)
{
	const struct unwind_row nothing = { .kind = UNWIND_NO_TABLE };
	const uint64_t start = offset - offset % UNWIND_PAGE;
	struct cfi_output output = { rows, start, start + MIN(UNWIND_PAGE, UINT64_MAX - start) };

	VECTOR_RESERVE(rows, rows->count + USUAL_ROWS);
	if (!image->unwind)
		unwind_tables_load(image);
	VECTOR_EACH(segment, elf_image_segments(image)) {
		if (!image->unwind->machine || segment->offset >= output.to)
			continue;
		cfi_output_add(&output, segment->offset, &nothing);
		cover_segment(image, segment, &output);
	}
	cfi_output_add(&output, output.to, &nothing);
}
