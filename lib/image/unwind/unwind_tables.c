/*
 * Loads what an image holds that helps to unwind it: .eh_frame, .debug_frame from the binary or its
 * debug file, and the extent of the entry point, where a stack ends.
 */
#include "lib/image/unwind/unwind_tables.h"

#include "lib/image/elf/image_state.h"
#include "lib/image/unwind/unwind_idioms.h"

enum {
	LONGEST_ENTRY_CODE = 256 /* of an entry point that has no table */
};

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
		header = cfi_bytes_of(&header_bytes, segment.p_vaddr);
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
		.section = cfi_bytes_of(&tables->eh_frame_bytes, address),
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

/*
 * Whether the file's entry point is ever run. Old linkers give every library one, but the only
 * library that is really entered there is the dynamic loader, which is known by its needing no
 * other.
 */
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

void unwind_tables_load(struct elf_image *image)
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
