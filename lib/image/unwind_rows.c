/*
 * Builds the rows of one page of an image.
 *
 * Sources are tried from the best down, and each passes what it does not cover to the next:
 * .eh_frame, .debug_frame, the sections that linkers generate, and idioms in the code itself.
 * The work is done in link-time addresses, which become offsets at the end.
 */
#include "lib/image/unwind_rows.h"

#include "lib/base/text.h"
#include "lib/image/cfi.h"
#include "lib/image/private.h"
#include "lib/image/unwind_idioms.h"

enum {
	CODE_MARGIN = 32,         /* read around a page, for idioms that cross its edges */
	LONGEST_ENTRY_CODE = 256, /* of an entry point that has no table */
	GO_FUNCTION_ALIGNMENT = 16,
	USUAL_ROWS = UNWIND_PAGE / 16,
};

typedef void section_cover(const struct cfi_machine *machine, struct cfi_bytes section,
			   uint64_t end, struct cfi_output *output);

struct linker_section {
	uint64_t address;
	struct buffer contents;
	section_cover *cover;
};

struct unwind_tables {
	const struct cfi_machine *machine; /* NULL if nothing can be said */
	struct buffer eh_frame_bytes;
	struct cfi_table eh_frame, debug_frame;
	VECTOR(struct linker_section) linker_sections;
	uint64_t entry, entry_end; /* the entry point, and as much of it as has no table */
	bool go;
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

static uint64_t smaller(uint64_t a, uint64_t b)
{
	return a < b ? a : b;
}

static struct cfi_bytes bytes_of(const struct buffer *buffer, uint64_t address)
{
	return (struct cfi_bytes){ buffer->bytes, buffer->size, address };
}

/* The segment of this type; the one that holds `address` in the file, if that is not 0. */
static bool find_segment(const struct elf_file *file, uint32_t type, uint64_t address,
			 GElf_Phdr *segment)
{
	for (int i = 0; i < file->header.e_phnum && gelf_getphdr(file->elf, i, segment); i++)
		if (segment->p_type == type &&
		    (!address || address - segment->p_vaddr < segment->p_filesz))
			return true;
	return false;
}

static void load_eh_frame(const struct elf_file *file, struct unwind_tables *tables)
{
	const struct elf_section *section = elf_file_section(file, ".eh_frame");
	AUTO(buffer_free) struct buffer header_bytes = { 0 };
	struct cfi_bytes header = { 0 };
	uint64_t address = 0;
	GElf_Phdr segment;

	if (find_segment(file, PT_GNU_EH_FRAME, 0, &segment) &&
	    elf_file_read(file, segment.p_offset, segment.p_filesz, &header_bytes)) {
		header = bytes_of(&header_bytes, segment.p_vaddr);
		address = cfi_header_section(tables->machine, header);
	}
	if (section) {
		address = section->header.sh_addr;
		elf_file_read_section(file, section, &tables->eh_frame_bytes);
	} else if (address && find_segment(file, PT_LOAD, address, &segment)) {
		const uint64_t skipped = address - segment.p_vaddr;

		elf_file_read(file, segment.p_offset + skipped, segment.p_filesz - skipped,
			      &tables->eh_frame_bytes);
	}
	tables->eh_frame = (struct cfi_table){
		.machine = tables->machine,
		.section = bytes_of(&tables->eh_frame_bytes, address),
	};
	cfi_table_index(&tables->eh_frame, header);
}

static bool load_debug_frame(struct elf_file *file, struct unwind_tables *tables)
{
	const struct elf_section *section = file ? elf_file_section(file, ".debug_frame") : NULL;

	if (file && !section)
		section = elf_file_section(file, ".zdebug_frame");
	/* Opening the DWARF inflates the section in place. */
	if (!section || !elf_file_dwarf(file, NULL))
		return false;
	const Elf_Data *data = elf_getdata(section->handle, NULL);

	if (!data || !data->d_buf)
		return false;
	tables->debug_frame = (struct cfi_table){
		.machine = tables->machine,
		.section = { data->d_buf, data->d_size, 0 },
		.debug_frame = true,
	};
	cfi_table_index(&tables->debug_frame, (struct cfi_bytes){ 0 });
	return true;
}

static int compare_addresses(const void *a, const void *b)
{
	const struct linker_section *left = a, *right = b;

	return COMPARE(left->address, right->address);
}

static void load_linker_sections(const struct elf_image *image, struct unwind_tables *tables)
{
	const bool arm64 = tables->machine->elf_machine == EM_AARCH64;
	section_cover *const cover_init = arm64 ? idioms_cover_arm64 : idioms_cover_init;
	const struct {
		const char *name;
		section_cover *cover;
	} known[] = {
		{ ".init", cover_init },
		{ ".fini", cover_init },
		{ ".plt", idioms_cover_plt },
		{ ".iplt", idioms_cover_plt },
		{ ".plt.sec", idioms_cover_plt },
		{ ".plt.got", idioms_cover_plt },
		{ ".text", arm64 && image->options.kind == IMAGE_VDSO ? idioms_cover_arm64 : NULL },
	};

	for (size_t i = 0; i < COUNT_OF(known); i++) {
		const struct elf_section *section = elf_file_section(image->file, known[i].name);
		struct linker_section loaded = { .cover = known[i].cover };

		if (!section || !loaded.cover)
			continue;
		loaded.address = section->header.sh_addr;
		elf_file_read_section(image->file, section, &loaded.contents);
		VECTOR_PUSH(&tables->linker_sections, loaded);
	}
	VECTOR_SORT(&tables->linker_sections, compare_addresses);
}

/* Old linkers give every library an entry point, but only a loader needs no other library. */
static bool is_program(const struct elf_file *file)
{
	const size_t entry_size = gelf_fsize(file->elf, ELF_T_DYN, 1, EV_CURRENT);
	AUTO(buffer_free) struct buffer dynamic = { 0 };
	GElf_Phdr segment;

	if (find_segment(file, PT_INTERP, 0, &segment) ||
	    !find_segment(file, PT_DYNAMIC, 0, &segment))
		return true;
	if (!elf_file_read(file, segment.p_offset, segment.p_filesz, &dynamic))
		return false;
	for (struct cursor tags = cursor_over(dynamic.bytes, dynamic.size); tags.left;) {
		struct cursor entry = cursor_part(&tags, entry_size ? entry_size : SIZE_MAX);

		if (cursor_u32(&entry) == DT_NEEDED)
			return false;
	}
	return true;
}

/* The dynamic loader's entry point has no table, and reaches up to the next function with one. */
static void find_entry(const struct elf_file *file, struct unwind_tables *tables)
{
	const struct cfi_table *table = &tables->eh_frame;
	const uint64_t entry = file->header.e_entry;
	size_t next = cfi_table_search(table, entry);
	GElf_Phdr segment;

	if (!entry || !table->index.count || !find_segment(file, PT_LOAD, entry, &segment))
		return;
	next += table->index.items[next].start < entry;
	const uint64_t end = next < table->index.count ? table->index.items[next].start
						       : segment.p_vaddr + segment.p_filesz;

	if (end - entry <= LONGEST_ENTRY_CODE && is_program(file)) {
		tables->entry = entry;
		tables->entry_end = end;
	}
}

static void free_tables(struct unwind_tables *tables)
{
	VECTOR_EACH(section, &tables->linker_sections)
		buffer_free(&section->contents);
	VECTOR_FREE(&tables->linker_sections);
	VECTOR_FREE(&tables->eh_frame.index);
	VECTOR_FREE(&tables->debug_frame.index);
	buffer_free(&tables->eh_frame_bytes);
	free(tables);
}

static void load_tables(struct elf_image *image)
{
	struct unwind_tables *tables = xcalloc(1, sizeof *tables);
	struct elf_file *file = image->file;

	image->unwind = tables;
	image->free_unwind = free_tables;
	tables->machine = cfi_machine_of(file->header.e_machine);
	if (!tables->machine)
		return;
	load_eh_frame(file, tables);
	if (!load_debug_frame(file, tables))
		load_debug_frame(elf_image_debug_file(image), tables);
	load_linker_sections(image, tables);
	find_entry(file, tables);
	tables->go = elf_file_section(file, ".note.go.buildid") ||
		     elf_file_section(file, ".go.buildinfo");
	if (!elf_file_unchanged(file))
		tables->machine = NULL;
	image->unwind_footprint = tables->eh_frame_bytes.size + tables->debug_frame.section.size +
				  (tables->eh_frame.index.count + tables->debug_frame.index.count) *
					  sizeof(struct cfi_index_entry);
}

static void cover_from_code(struct page *page, uint64_t end)
{
	const struct image_segment *segment = page->segment;
	const struct elf_file *file = page->image->file;

	if (page->output.from >= smaller(end, page->output.to))
		return;
	if (!page->code.size) {
		const uint64_t from = page->output.from - segment->address;
		const uint64_t first = from - smaller(from, CODE_MARGIN);
		const uint64_t last =
			smaller(page->output.to - segment->address + CODE_MARGIN, segment->size);

		page->code_address = segment->address + first;
		if (elf_file_unchanged(file))
			elf_file_read(file, segment->offset + first, last - first, &page->code);
	}
	idioms_cover_code(page->tables->machine, bytes_of(&page->code, page->code_address), end,
			  &page->output);
}

static void cover_from_entry(struct page *page, uint64_t end)
{
	const struct unwind_tables *tables = page->tables;

	cover_from_code(page, smaller(tables->entry, end));
	cfi_output_add(&page->output, smaller(tables->entry_end, end),
		       &(struct unwind_row){ .kind = UNWIND_OUTERMOST });
	cover_from_code(page, end);
}

static void cover_from_linker_sections(struct page *page, uint64_t end)
{
	VECTOR_EACH(section, &page->tables->linker_sections) {
		const uint64_t last = smaller(section->address + section->contents.size, end);

		if (last <= page->output.from || section->address >= last ||
		    section->address >= page->output.to)
			continue;
		cover_from_entry(page, section->address);
		section->cover(page->tables->machine,
			       bytes_of(&section->contents, section->address), last, &page->output);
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

	end = smaller(end, output->to);
	for (size_t i = cfi_table_search(table, output->from);
	     output->from < end && i < table->index.count && table->index.items[i].start < end;
	     i++) {
		/* The kernel fixes a signal frame's layout, so idioms describe it in full. */
		if (!cfi_table_function(table, i, &function) || function.signal_frame)
			continue;
		cover_gap(page, smaller(function.start, end));
		const uint64_t from = output->from;

		function.end = smaller(function.end, end);
		/* On arm64, an entry point says what it is only after its first instruction. */
		if (function.start == page->tables->entry &&
		    table->machine->elf_machine == EM_AARCH64)
			cfi_output_add(output, smaller(function.start + 4, end),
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

/* Where Go's runtime begins a goroutine's or a scheduler's stack. Its tables do not say so. */
static bool begins_go_stack(const char *name)
{
	static const char *const roots[] = { "runtime.goexit", "runtime.mstart", "runtime.rt0_go",
					     "runtime.mcall", "runtime.morestack" };

	for (size_t i = 0; i < COUNT_OF(roots); i++) {
		if (!text_starts_with(name, roots[i]))
			continue;
		const char *suffix = name + strlen(roots[i]);

		if (!*suffix || strcmp(suffix, ".abi0") == 0)
			return true;
	}
	return false;
}

static void cover_go_roots(struct page *page)
{
	const uint64_t shift = page->segment->address - page->segment->offset;
	const uint64_t from = page->output.from - shift, to = page->output.to - shift;
	struct image_symbol symbol;

	for (uint64_t at = from; at - from < to - from; at += GO_FUNCTION_ALIGNMENT) {
		if (!elf_image_find_symbol(page->image, at, &symbol) ||
		    !begins_go_stack(symbol.name))
			continue;
		cover_from_eh_frame(page, symbol.offset + shift);
		cfi_output_add(&page->output, symbol.offset + symbol.size + shift,
			       &(struct unwind_row){ .kind = UNWIND_OUTERMOST });
	}
}

/* Continues `offsets` as far as the segment goes. */
static void cover_segment(struct elf_image *image, const struct image_segment *segment,
			  struct cfi_output *offsets)
{
	const uint64_t shift = segment->address - segment->offset;
	const uint64_t end = smaller(segment->offset + segment->size, offsets->to);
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
		cover_go_roots(&page);
	cover_from_eh_frame(&page, page.output.to);
	buffer_free(&page.code);
	VECTOR_EACH(row, &rows)
		cfi_output_add(offsets, row->end - shift, row);
}

void elf_image_unwind_rows(struct elf_image *image, uint64_t offset, unwind_row_list *rows)
{
	const struct unwind_row nothing = { .kind = UNWIND_NO_TABLE };
	const uint64_t start = offset - offset % UNWIND_PAGE;
	struct cfi_output output = { rows, start,
				     start + smaller(UNWIND_PAGE, UINT64_MAX - start) };

	VECTOR_RESERVE(rows, rows->count + USUAL_ROWS);
	if (!image->unwind)
		load_tables(image);
	VECTOR_EACH(segment, elf_image_segments(image)) {
		if (!image->unwind->machine || segment->offset >= output.to)
			continue;
		cfi_output_add(&output, segment->offset, &nothing);
		cover_segment(image, segment, &output);
	}
	cfi_output_add(&output, output.to, &nothing);
}
