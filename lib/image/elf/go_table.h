/*
 * Go's own table of functions and lines, which its runtime needs and so survives stripping. All the
 * layouts from Go 1.2 on are read. Private to lib/image.
 */
#pragma once

#include "lib/image/elf/elf_file.h"

struct go_table;

struct go_function {
	uint64_t start, end; /* link-time addresses */
	const char *name;    /* lasts as long as the table, as do the names of files */
};

/* Whether the file was linked by Go, judging by its headers. */
bool elf_file_is_go(const struct elf_file *file);
/* NULL if the file has no table that can be read. */
struct go_table *go_table_open(const struct elf_file *file);
void go_table_close(struct go_table *table);
DEFINE_AUTO(go_table, go_table_close)

uint64_t go_table_count(const struct go_table *table);
/* False if the entry is damaged. */
bool go_table_function(const struct go_table *table, uint64_t index, struct go_function *function);
/* The function at a link-time address, and the innermost line there. */
bool go_table_find_line(const struct go_table *table, uint64_t address,
			struct go_function *function, const char **file, uint32_t *line);
