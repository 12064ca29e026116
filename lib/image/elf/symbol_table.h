/* Many symbols, held compactly and looked up by position. All zeroes is an empty table. */
#pragma once

#include "lib/base/buffer.h"
#include "lib/image/elf/image_layout.h"

/* Among symbols that start at one place, the higher rank gives the name. */
enum symbol_rank {
	RANK_LOCAL_LABEL, /* a label has no type */
	RANK_LABEL,
	RANK_LOCAL,
	RANK_WEAK,
	RANK_GLOBAL,
};

struct symbol_entry {
	uint64_t start;
	uint32_t name; /* its place in the table's strings */
	uint32_t size : 28;
	uint32_t rank : 3;
	uint32_t unsized : 1; /* `size` is only a bound: the end of its section */
};

enum {
	SYMBOL_SIZE_LIMIT = (1 << 28) - 1
};

struct symbol_table {
	VECTOR(struct symbol_entry) entries;
	struct buffer strings;
	bool may_be_folded; /* different functions may share their code */
};

/* Adds a symbol named `name` followed by `suffix`. Neither may point into the table. */
void symbol_table_add(struct symbol_table *table, struct symbol_entry entry, const char *name,
		      const char *suffix);
/* Sorts the entries, picks one name for each place and removes overlaps. Call it before finding. */
void symbol_table_finish(struct symbol_table *table);
bool symbol_table_find(struct symbol_table *table, uint64_t place, struct image_symbol *symbol);
/* Whether there is a symbol at the place whose size is only a bound. */
bool symbol_table_is_unsized(const struct symbol_table *table, uint64_t place);
/* Raises `*start`, unless that is NULL, and lowers `*end` to the symbols around the place. */
void symbol_table_narrow_to_gap(const struct symbol_table *table, uint64_t place, uint64_t *start,
				uint64_t *end);
size_t symbol_table_footprint(const struct symbol_table *table);
void symbol_table_free(struct symbol_table *table);
