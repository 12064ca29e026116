/* The raw entries of one ELF symbol table. Private to lib/image. */
#pragma once

#include "lib/image/elf/elf_file.h"

struct elf_symbols {
	const struct elf_file *file;
	struct buffer entries, strings; /* the strings end with a NUL */
	size_t count;
};

struct elf_symbol {
	uint64_t address, size;
	const struct elf_section *section; /* NULL if undefined or absolute */
	uint32_t name;                     /* always inside the strings */
	uint8_t type, binding;
};

/* Reads the table of type SHT_SYMTAB or SHT_DYNSYM. False if it is missing or damaged. */
bool elf_symbols_read(struct elf_symbols *symbols, const struct elf_file *file, uint32_t type);
/* An index past the end gives an undefined symbol with no name. */
struct elf_symbol elf_symbols_at(const struct elf_symbols *symbols, size_t index);
void elf_symbols_free(struct elf_symbols *symbols);

static inline const char *elf_symbol_name(const struct elf_symbols *symbols,
					  const struct elf_symbol *symbol)
{
	return (const char *)symbols->strings.bytes + symbol->name;
}
