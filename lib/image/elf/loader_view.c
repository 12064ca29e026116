/*
 * Makes up sections for a file whose section headers were removed or spoiled, as sstrip and some
 * packers do. The loader never reads those. What it does read, the program headers and the dynamic
 * segment, still leads to the code, the exports and the relocations of PLT stubs.
 */
#include <sys/param.h>

#include "lib/image/elf/elf_file.h"

enum {
	MOST_SEGMENTS = 256,
	LARGEST_DYNAMIC_SEGMENT = 1 << 20,
	LARGEST_HASH_TABLE = 64 << 20,
};

struct dynamic {
	uint64_t values[DT_NUM], gnu_hash;
};

static void add_section(struct elf_file *file, const char *name, GElf_Shdr header, bool is_plt)
{
	header.sh_flags |= SHF_ALLOC;
	VECTOR_PUSH(&file->sections, { .name = name, .header = header, .is_plt = is_plt });
}

/* The file's bytes from a link-time address to the end of their segment. Empty if it has none. */
static GElf_Shdr rest_of_segment(const struct elf_file *file, uint64_t address)
{
	const struct elf_section *segment = elf_file_section_at(file, address);
	const uint64_t inset = segment ? address - segment->header.sh_addr : 0;

	if (!segment || !address)
		return (GElf_Shdr){ 0 };
	return (GElf_Shdr){ .sh_addr = address,
			    .sh_offset = segment->header.sh_offset + inset,
			    .sh_size = segment->header.sh_size - inset };
}

static void add_table(struct elf_file *file, uint32_t type, uint64_t address, uint64_t size)
{
	GElf_Shdr header = rest_of_segment(file, address);

	header.sh_type = type;
	header.sh_size = MIN(header.sh_size, size);
	header.sh_link = (uint32_t)file->sections.count - 1; /* symbols follow their strings */
	add_section(file, "", header, false);
}

static void read_dynamic(const struct elf_file *file, const GElf_Phdr *segment,
			 struct dynamic *dynamic)
{
	AUTO(buffer_free) struct buffer bytes = { 0 };

	elf_file_read(file, segment->p_offset, MIN(segment->p_filesz, LARGEST_DYNAMIC_SEGMENT),
		      &bytes);
	struct cursor entries = cursor_over(bytes.bytes, bytes.size);

	for (uint64_t tag; (tag = elf_file_word(file, &entries)) != DT_NULL;) {
		const uint64_t value = elf_file_word(file, &entries);

		if (tag < DT_NUM)
			dynamic->values[tag] = value;
		else if (tag == DT_GNU_HASH)
			dynamic->gnu_hash = value;
	}
}

/*
 * Only the hash tables say how many symbols there are. The old kind states the number. In GNU's,
 * the last symbol ends the chain that starts latest.
 */
static uint64_t count_symbols(const struct elf_file *file, const struct dynamic *dynamic)
{
	const GElf_Shdr place =
		rest_of_segment(file, dynamic->gnu_hash ?: dynamic->values[DT_HASH]);
	AUTO(buffer_free) struct buffer bytes = { 0 };
	uint64_t last = 0;

	elf_file_read(file, place.sh_offset, MIN(place.sh_size, LARGEST_HASH_TABLE), &bytes);
	struct cursor table = cursor_over(bytes.bytes, bytes.size);
	const uint32_t bucket_count = cursor_u32(&table), first_hashed = cursor_u32(&table);

	if (!dynamic->gnu_hash)
		return first_hashed;
	const uint32_t filter_words = cursor_u32(&table);

	cursor_u32(&table); /* the filter's shift */
	cursor_array(&table, filter_words, elf_file_is_64_bit(file) ? 8 : 4);
	for (struct cursor buckets = cursor_part(&table, bucket_count * UINT64_C(4));
	     buckets.left;) {
		const uint32_t start = cursor_u32(&buckets);

		last = MAX(last, start);
	}
	if (last < first_hashed)
		return first_hashed;
	cursor_array(&table, last - first_hashed, 4);
	while (table.left && !(cursor_u32(&table) & 1))
		last++;
	return last + 1;
}

static void add_dynamic_tables(struct elf_file *file, const struct dynamic *dynamic)
{
	const uint64_t *values = dynamic->values;
	uint64_t count = count_symbols(file, dynamic);
	const size_t size = elf_file_is_64_bit(file) ? sizeof(Elf64_Sym) : sizeof(Elf32_Sym);

	/*
	 * The hash table of a program that exports nothing may be empty. GNU ld puts the strings
	 * right after the symbols, so their distance gives the count.
	 */
	if (count <= 1 && values[DT_STRTAB] > values[DT_SYMTAB])
		count = (values[DT_STRTAB] - values[DT_SYMTAB]) / size;
	add_table(file, SHT_STRTAB, values[DT_STRTAB], values[DT_STRSZ]);
	add_table(file, SHT_DYNSYM, values[DT_SYMTAB], count * size);
	add_table(file, values[DT_PLTREL] == DT_REL ? SHT_REL : SHT_RELA, values[DT_JMPREL],
		  values[DT_PLTRELSZ]);
	add_table(file, SHT_LOUSER, values[DT_RELA], values[DT_RELASZ]);
	file->sections.items[file->sections.count - 1].name = ".rela.dyn";
}

/* False if the file is too short to hold the segment, and so could not be loaded either. */
static bool add_segment(struct elf_file *file, const GElf_Phdr *segment)
{
	const uint64_t size = (uint64_t)file->status.st_size;
	const bool is_code = segment->p_flags & PF_X;
	GElf_Shdr header = { .sh_type = SHT_PROGBITS,
			     .sh_flags = (is_code ? SHF_EXECINSTR : 0) |
					 (segment->p_flags & PF_W ? SHF_WRITE : 0),
			     .sh_addr = segment->p_vaddr,
			     .sh_offset = segment->p_offset,
			     .sh_size = segment->p_filesz };

	add_section(file, is_code ? ".text" : ".data", header, false);
	/*
	 * PLT stubs may be anywhere in the code, so all of it is searched for them. They are
	 * recognised by the GOT slots that they jump through.
	 */
	header.sh_flags = 0;
	if (is_code)
		add_section(file, "", header, true);
	return segment->p_offset <= size && segment->p_filesz <= size - segment->p_offset &&
	       (segment->p_filesz || !is_code);
}

void elf_file_make_up_sections(struct elf_file *file)
{
	struct dynamic dynamic = { 0 };
	GElf_Phdr segment;
	bool loadable = true;

	file->sections.count = 0;
	VECTOR_PUSH(&file->sections, { .name = "" });
	for (int i = 0; i < MOST_SEGMENTS && gelf_getphdr(file->elf, i, &segment); i++) {
		if (segment.p_type == PT_LOAD)
			loadable &= add_segment(file, &segment);
		else if (segment.p_type == PT_DYNAMIC)
			read_dynamic(file, &segment, &dynamic);
	}
	file->sections_made_up = loadable && elf_file_has_code(file);
	if (file->sections_made_up)
		add_dynamic_tables(file, &dynamic);
	else
		file->sections.count = 0;
}
