#include "lib/image/elf/exports.h"

#include "lib/image/elf/elf_symbols.h"
#include "lib/image/elf/image_state.h"

static void find_in(struct elf_image *image, uint32_t table, struct elf_export *exports,
		    size_t count)
{
	AUTO(elf_symbols_free) struct elf_symbols symbols = { 0 };

	if (!elf_symbols_read(&symbols, image->file, table))
		return;
	for (size_t i = 0; i < symbols.count; i++) {
		const struct elf_symbol symbol = elf_symbols_at(&symbols, i);
		const char *name = elf_symbol_name(&symbols, &symbol);

		for (size_t j = 0; symbol.section && j < count; j++)
			if (!strcmp(name, exports[j].name))
				exports[j] = (struct elf_export){ exports[j].name, symbol.address,
								  symbol.size };
	}
}

void elf_image_find_exports(struct elf_image *image, struct elf_export *exports, size_t count)
{
	find_in(image, SHT_DYNSYM, exports, count);
}

void elf_image_find_private(struct elf_image *image, struct elf_export *symbol)
{
	find_in(image, SHT_SYMTAB, symbol, 1);
}

bool elf_image_read(struct elf_image *image, uint64_t address, uint64_t size, struct buffer *out)
{
	VECTOR_EACH(section, &image->file->sections) {
		const GElf_Shdr *header = &section->header;
		const uint64_t inside = address - header->sh_addr;

		if (header->sh_flags & SHF_ALLOC && header->sh_type != SHT_NOBITS &&
		    inside < header->sh_size && size <= header->sh_size - inside)
			return elf_file_read(image->file, header->sh_offset + inside, size, out);
	}
	return false;
}
