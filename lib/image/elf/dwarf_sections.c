/*
 * Prepares a file's debug sections for libdw.
 *
 * Left to itself, libdw inflates every debug section as it starts, needed or not, and uses zlib,
 * which takes three times as long as libdeflate. Before elfutils 0.189 it cannot inflate zstd at
 * all, and it never applies a kernel module's relocations. So we edit libelf's private copy of the
 * file first: the sections that are not needed are marked empty, and the rest are inflated and, in
 * a module, relocated.
 */
#include <elfutils/libdwfl.h>

#include "lib/base/cache.h"
#include "lib/base/text.h"
#include "lib/image/elf/elf_symbols.h"
#include "lib/image/elf/inflate.h"

enum {
	SMALLEST_CACHED_SECTION = 128 * 1024,
	COMPRESSED_WITH_ZSTD = 2 /* ELFCOMPRESS_ZSTD, which older headers lack */
};

/* "line" for .debug_line and .zdebug_line; NULL for a section that is not DWARF. */
static const char *dwarf_topic(const struct elf_section *section)
{
	if (text_starts_with(section->name, ".debug_"))
		return section->name + strlen(".debug_");
	if (text_starts_with(section->name, ".zdebug_"))
		return section->name + strlen(".zdebug_");
	/*
	 * This section is hidden too, or libdw would open the file that it names without checking
	 * the build ID.
	 */
	return strcmp(section->name, ".gnu_debugaltlink") ? NULL : "altlink";
}

static bool is_needed(const struct elf_file *file, const char *topic)
{
	static const struct {
		const char *topic;
		enum dwarf_use use; /* the least that needs it */
	} sections[] = {
		{ "frame", DWARF_FOR_UNWINDING },       { "info", DWARF_FOR_FUNCTIONS },
		{ "abbrev", DWARF_FOR_FUNCTIONS },      { "str", DWARF_FOR_FUNCTIONS },
		{ "line_str", DWARF_FOR_FUNCTIONS },    { "addr", DWARF_FOR_FUNCTIONS },
		{ "ranges", DWARF_FOR_FUNCTIONS },      { "rnglists", DWARF_FOR_FUNCTIONS },
		{ "str_offsets", DWARF_FOR_FUNCTIONS }, { "line", DWARF_FOR_FUNCTIONS },
		{ "aranges", DWARF_FOR_FUNCTIONS },
	};

	for (size_t i = 0; i < COUNT_OF(sections); i++)
		if (!strcmp(topic, sections[i].topic))
			return file->use >= sections[i].use;
	return false;
}

static void point_at(Elf_Data *data, void *contents, size_t size)
{
	data->d_buf = contents;
	data->d_size = size;
	data->d_type = ELF_T_BYTE;
}

void elf_file_cache_key(const struct elf_file *file, const char *what, struct buffer *key)
{
	cache_key_add_text(key, what);
	cache_key_add_text(key, dwfl_version(NULL));
	cache_key_add_text(key, file->build_id ?: "");
	cache_key_add_file(key, &file->status);
}

/* As inflate_whole. Reading a section from the cache takes a fifth of the time. */
static void *inflate_or_load(const struct elf_file *file, const struct elf_section *section,
			     enum compression method, struct cursor packed, size_t size)
{
	AUTO(buffer_free) struct buffer key = { 0 }, stored = { 0 };

	if (!file->caches_dwarf || size < SMALLEST_CACHED_SECTION)
		return inflate_whole(method, packed.at, packed.left, size);
	elf_file_cache_key(file, "section", &key);
	buffer_add_varint(&key, section->header.sh_offset);
	if (cache_load(&key, &stored) && stored.size == size)
		return TAKE(stored.bytes);
	void *contents = inflate_whole(method, packed.at, packed.left, size);

	if (contents && elf_file_unchanged(file))
		cache_store(&key, &(struct buffer){ .bytes = contents, .size = size });
	return contents;
}

/*
 * libelf keeps two descriptors of a section. libdw reads that of elf_getdata up to elfutils 0.188,
 * and that of elf_rawdata from 0.189, so both are pointed at the inflated contents.
 */
static bool replace_contents(struct elf_file *file, const struct elf_section *section,
			     enum compression method, uint64_t size)
{
	const size_t skipped = elf_file_is_64_bit(file) ? sizeof(Elf64_Chdr) : sizeof(Elf32_Chdr);
	Elf_Data *converted = elf_getdata(section->handle, NULL);
	Elf_Data *raw = elf_rawdata(section->handle, NULL);
	GElf_Shdr header;

	if (!converted || !raw || raw->d_size < skipped || !gelf_getshdr(section->handle, &header))
		return false;
	void *contents = inflate_or_load(
		file, section, method,
		cursor_over((const char *)raw->d_buf + skipped, raw->d_size - skipped), size);

	if (!contents)
		return false;
	point_at(converted, contents, size);
	point_at(raw, contents, size);
	VECTOR_PUSH(&file->inflated, contents);
	header.sh_flags &= ~(GElf_Xword)SHF_COMPRESSED;
	return gelf_update_shdr(section->handle, &header);
}

static bool inflate_section(struct elf_file *file, const struct elf_section *section,
			    struct error *err)
{
	GElf_Shdr present; /* the flag is cleared here once the section has been inflated */
	GElf_Chdr header;

	if (!gelf_getshdr(section->handle, &present) || !(present.sh_flags & SHF_COMPRESSED))
		return true;
	if (!gelf_getchdr(section->handle, &header))
		return fail(err, "its section %s is damaged", section->name);
	if (header.ch_type != ELFCOMPRESS_ZLIB && header.ch_type != COMPRESSED_WITH_ZSTD)
		return fail(err, "its section %s is compressed in an unknown way", section->name);
	return replace_contents(file, section,
				header.ch_type == ELFCOMPRESS_ZLIB ? COMPRESSION_ZLIB
								   : COMPRESSION_ZSTD,
				header.ch_size) ||
	       fail(err, "its compressed section %s is damaged", section->name);
}

/* The bytes that an absolute relocation fills; 0 for other types, which lines do not use. */
static size_t relocation_width(uint32_t machine, uint32_t type)
{
	if (machine == EM_X86_64)
		return type == R_X86_64_64 ? 8 : type == R_X86_64_32 ? 4 : 0;
	if (machine == EM_AARCH64)
		return type == R_AARCH64_ABS64 ? 8 : type == R_AARCH64_ABS32 ? 4 : 0;
	return 0;
}

static void relocate_section(const struct elf_symbols *symbols, const struct elf_section *list,
			     const struct elf_section *target)
{
	const struct elf_file *file = symbols->file;
	AUTO(buffer_free) struct buffer entries = { 0 };
	Elf_Data *data = elf_getdata(target->handle, NULL);
	struct elf_relocation relocation;

	if (!data || !data->d_buf || !elf_file_read_section(file, list, &entries))
		return;
	for (struct cursor cursor = cursor_over(entries.bytes, entries.size);
	     elf_file_next_relocation(file, list, &cursor, &relocation);) {
		const size_t width = relocation_width(file->header.e_machine, relocation.type);
		const uint64_t value =
			elf_symbols_at(symbols, relocation.symbol).address + relocation.addend;

		if (width <= data->d_size && relocation.place <= data->d_size - width)
			memcpy((char *)data->d_buf + relocation.place, &value, width);
	}
}

static bool relocate_module(const struct elf_file *file, struct error *err)
{
	AUTO(elf_symbols_free) struct elf_symbols symbols;

	if (!elf_symbols_read(&symbols, file, SHT_SYMTAB))
		return true; /* a dwz file is relocatable in name only */
	if (file->header.e_machine != EM_X86_64 && file->header.e_machine != EM_AARCH64)
		return fail(err, "it is a module for a machine other than x86-64 and arm64");
	VECTOR_EACH(list, &file->sections) {
		if (list->header.sh_type != SHT_RELA ||
		    list->header.sh_info >= file->sections.count)
			continue;
		const struct elf_section *target = &file->sections.items[list->header.sh_info];
		const char *topic = dwarf_topic(target);

		if (topic && is_needed(file, topic))
			relocate_section(&symbols, list, target);
	}
	return true;
}

static bool prepare_sections(struct elf_file *file, struct error *err)
{
	VECTOR_EACH(section, &file->sections) {
		const char *topic = dwarf_topic(section);
		GElf_Shdr emptied = section->header;

		emptied.sh_type = SHT_NOBITS;
		if (!topic || section->header.sh_type == SHT_NOBITS)
			continue;
		if (!is_needed(file, topic))
			gelf_update_shdr(section->handle, &emptied);
		else if (!inflate_section(file, section, err))
			return false;
	}
	return file->header.e_type != ET_REL || relocate_module(file, err);
}

Dwarf *elf_file_dwarf(struct elf_file *file, struct error *err)
{
	if (file->dwarf_tried)
		return file->dwarf;
	file->dwarf_tried = true;
	if (!elf_file_unchanged(file)) {
		fail(err, "it changed while it was being read");
	} else if (prepare_sections(file, err)) {
		file->dwarf = dwarf_begin_elf(file->elf, DWARF_C_READ, NULL);
		if (!file->dwarf)
			fail(err, "%s", dwarf_errmsg(-1));
	}
	return file->dwarf;
}

struct cursor elf_file_dwarf_section(struct elf_file *file, const struct elf_section *section)
{
	if (!section || !inflate_section(file, section, NULL))
		return (struct cursor){ 0 };
	/* This fails, and changes nothing, if the section has been inflated before. */
	if (text_starts_with(section->name, ".zdebug_"))
		elf_compress_gnu(section->handle, 0, 0);
	const Elf_Data *data = elf_getdata(section->handle, NULL);

	return data && data->d_buf ? cursor_over(data->d_buf, data->d_size) : (struct cursor){ 0 };
}

/* The headers of a file whose sections, after the null one and their names, are one byte each. */
static void write_empty_sections(const char *const *names, size_t count, struct buffer *out)
{
	const Elf64_Ehdr header = {
		.e_ident = { ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB,
			     EV_CURRENT },
		.e_type = ET_REL,
		.e_version = EV_CURRENT,
		.e_shoff = sizeof header,
		.e_ehsize = sizeof header,
		.e_shentsize = sizeof(Elf64_Shdr),
		.e_shnum = (uint16_t)(count + 2),
		.e_shstrndx = (uint16_t)(count + 1),
	};
	AUTO(buffer_free) struct buffer strings = { 0 };
	Elf64_Shdr section = { 0 };

	buffer_add(out, &header, sizeof header);
	buffer_add(out, &section, sizeof section);
	buffer_add_byte(&strings, '\0');
	for (size_t i = 0; i < count; i++) {
		section = (Elf64_Shdr){ .sh_name = (uint32_t)strings.size,
					.sh_type = SHT_PROGBITS,
					.sh_size = 1 };
		buffer_add(out, &section, sizeof section);
		buffer_add(&strings, names[i], strlen(names[i]) + 1);
	}
	section = (Elf64_Shdr){ .sh_type = SHT_STRTAB,
				.sh_offset = out->size + sizeof section,
				.sh_size = strings.size };
	buffer_add(out, &section, sizeof section);
	buffer_add(out, strings.bytes, strings.size);
}

struct elf_file *elf_file_of_dwarf_sections(const char *const *names, const struct cursor *contents,
					    size_t count)
{
	struct buffer headers = { 0 };

	write_empty_sections(names, count, &headers);
	AUTO_PTR(elf_file) struct elf_file *file = elf_file_open_memory(&headers, "", NULL);

	for (size_t i = 0; file && i < count; i++) {
		Elf_Scn *section = elf_getscn(file->elf, i + 1);
		Elf_Data *converted = elf_getdata(section, NULL), *raw = elf_rawdata(section, NULL);

		if (!converted || !raw)
			return NULL;
		point_at(converted, (void *)contents[i].at, contents[i].left);
		point_at(raw, (void *)contents[i].at, contents[i].left);
	}
	if (file)
		file->dwarf = dwarf_begin_elf(file->elf, DWARF_C_READ, NULL);
	return file && file->dwarf ? TAKE(file) : NULL;
}
