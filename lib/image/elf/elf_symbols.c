#include "lib/image/elf/elf_symbols.h"

bool elf_symbols_read(struct elf_symbols *symbols, const struct elf_file *file, uint32_t type)
{
	const struct elf_section *table = elf_file_section_of_type(file, type);

	*symbols = (struct elf_symbols){ .file = file };
	if (!table || table->header.sh_link >= file->sections.count ||
	    !elf_file_read_section(file, table, &symbols->entries) ||
	    !elf_file_read_section(file, &file->sections.items[table->header.sh_link],
				   &symbols->strings) ||
	    !symbols->strings.size || !elf_file_unchanged(file)) {
		elf_symbols_free(symbols);
		return false;
	}
	symbols->strings.bytes[0] = symbols->strings.bytes[symbols->strings.size - 1] = '\0';
	symbols->count = symbols->entries.size /
			 (elf_file_is_64_bit(file) ? sizeof(Elf64_Sym) : sizeof(Elf32_Sym));
	return true;
}

static Elf64_Sym entry_at(const struct elf_symbols *symbols, size_t index)
{
	if (index >= symbols->count)
		return (Elf64_Sym){ 0 };
	if (elf_file_is_64_bit(symbols->file))
		return ((const Elf64_Sym *)symbols->entries.bytes)[index];
	const Elf32_Sym *narrow = (const Elf32_Sym *)symbols->entries.bytes + index;

	return (Elf64_Sym){ .st_name = narrow->st_name,
			    .st_info = narrow->st_info,
			    .st_shndx = narrow->st_shndx,
			    .st_value = narrow->st_value,
			    .st_size = narrow->st_size };
}

struct elf_symbol elf_symbols_at(const struct elf_symbols *symbols, size_t index)
{
	const struct elf_file *file = symbols->file;
	const Elf64_Sym entry = entry_at(symbols, index);
	struct elf_symbol symbol = {
		.address = entry.st_value,
		.size = entry.st_size,
		.name = entry.st_name < symbols->strings.size ? entry.st_name : 0,
		.type = ELF64_ST_TYPE(entry.st_info),
		.binding = ELF64_ST_BIND(entry.st_info),
	};

	if (entry.st_shndx == SHN_UNDEF || entry.st_shndx >= SHN_LORESERVE)
		return symbol;
	if (file->sections_made_up)
		symbol.section = elf_file_section_at(file, symbol.address);
	else if (entry.st_shndx < file->sections.count)
		symbol.section = &file->sections.items[entry.st_shndx];
	if (symbol.section && file->header.e_type == ET_REL)
		symbol.address += symbol.section->header.sh_addr;
	/* The low bit marks Thumb code. */
	if (file->header.e_machine == EM_ARM && symbol.type == STT_FUNC)
		symbol.address &= ~UINT64_C(1);
	return symbol;
}

void elf_symbols_free(struct elf_symbols *symbols)
{
	buffer_free(&symbols->entries);
	buffer_free(&symbols->strings);
	symbols->count = 0;
}
