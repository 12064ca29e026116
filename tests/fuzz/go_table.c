/* Go's table of functions and lines, in each of its layouts. The input is the table's section. */
#include "lib/image/elf/go_table.h"

#include "tests/fuzz/support/fuzz.h"

/* Each seed has one function, f, at 0x1000, which is on line 3 of a. */
void write_seeds(void)
{
	static const uint32_t go_1_2[] = {
		0xfffffffb, 0x08010000, 1,
		0, /* the header */
		0x1000,     0,          48,
		0,          0x1010,     0,
		80,         0, /* the index, and where the files are */
		0x1000,     0,          88,
		0,          0,          0,
		92,         96, /* the record */
		2,          90,         'f' | 'a' << 16,
		0x1004,     0x1008, /* the files, the names and the programs */
	};
	static const uint32_t go_1_16[] = {
		0xfffffffa,
		0x08010000,
		1,
		0,
		1,
		0,
		64,
		0,
		68,
		0,
		66,
		0,
		68,
		0,
		80,
		0, /* the header */
		'f' | 'a' << 16,
		0,
		0x1002,
		0x1008, /* the names, the unit and the programs */
		0x1000,
		0,
		24,
		0,
		0x1010,
		0, /* the index */
		0x1000,
		0,
		0,
		0,
		0,
		0,
		4,
		8,
		0,
		0, /* the record */
	};
	static const uint32_t go_1_20[] = {
		0xfffffff1,
		0x08010000,
		1,
		0,
		1,
		0,
		0x1000,
		0,
		72,
		0,
		76,
		0,
		74,
		0,
		76,
		0,
		88,
		0,
		'f' | 'a' << 16,
		0,
		0x1002,
		0x1008, /* the names, the unit and the programs */
		0,
		12,
		0x10, /* the index */
		0,
		0,
		0,
		0,
		0,
		4,
		8,
		0,
		0, /* the record */
	};

	add_seed(go_1_2, sizeof go_1_2);
	add_seed(go_1_16, sizeof go_1_16);
	add_seed(go_1_20, sizeof go_1_20);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct elf_section sections[] = {
		{ ".gopclntab", .header = { .sh_size = size } },
		{ ".noptrdata", .header = { .sh_size = size, .sh_flags = SHF_WRITE } },
		{ ".rela.dyn", .header = { .sh_offset = size / 2, .sh_size = size / 2 } },
	};
	const struct elf_file file = {
		.fd = -1,
		.memory = { (uint8_t *)data, size, size },
		.status.st_size = (off_t)size,
		.header.e_ident[EI_CLASS] = size % 2 ? ELFCLASS32 : ELFCLASS64,
		.sections = { sections, COUNT_OF(sections), COUNT_OF(sections) },
	};
	AUTO_PTR(go_table) struct go_table *table = go_table_open(&file);
	struct go_function function;
	const char *name;
	uint32_t line;

	for (uint64_t i = 0; table && i < go_table_count(table); i++)
		if (go_table_function(table, i, &function))
			go_table_find_line(table, function.end - 1, &function, &name, &line);
	return 0;
}
