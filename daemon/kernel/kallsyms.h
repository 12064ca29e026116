/*
 * The running kernel's symbols. The kernel takes its time over listing them, so functions are asked
 * for one by one where that is possible, and the list is read only as far as needed: its own text
 * comes first, then its data, then modules and generated code.
 */
#pragma once

#include <stdio.h>

#include "daemon/kernel/symbol_query.h"
#include "lib/base/buffer.h"
#include "lib/image/elf/types.h"

struct kallsyms_entry {
	uint64_t address;
	uint32_t name, owner; /* in the table's text; the kernel itself is owner 0, "" */
};

struct kallsyms_table {
	VECTOR(struct kallsyms_entry) entries;   /* ascending, one for each address */
	VECTOR(struct kallsyms_entry) signposts; /* every so many, to spare a search cache misses */
	struct buffer text;
	bool loaded;
};

struct kallsyms {
	const char *path;
	bool may_query; /* the path lists this machine's kernel */
	bool located;
	struct symbol_query *query; /* or NULL */
	FILE *rest;                 /* open where the kernel's text ended */
	char chunk[4096];           /* its buffer */
	struct kallsyms_table core, loadable, data;
	uint64_t text, stext, etext; /* 0 if addresses are hidden */
	uint64_t idle_start, idle_end;
};

void kallsyms_free(struct kallsyms *kallsyms);

/* Reads only the first lines. */
bool kallsyms_is_hidden(const struct kallsyms *kallsyms);
/* Sets the addresses from `text` to `idle_end`. */
void kallsyms_locate(struct kallsyms *kallsyms);
/* For after that. A function reaches at most `longest` bytes, and its texts last until the next
 * call. */
bool kallsyms_find_function(struct kallsyms *kallsyms, uint64_t address, uint64_t longest,
			    struct kallsyms_symbol *symbol);
/* The same for generated code that starts at the address. Its size is `longest` at most only if
 * that had to be guessed. */
bool kallsyms_find_generated(struct kallsyms *kallsyms, uint64_t start, uint64_t longest,
			     struct kallsyms_symbol *symbol);
/* Each reads its table on first use. */
const struct kallsyms_table *kallsyms_loadable(struct kallsyms *kallsyms);
const struct kallsyms_table *kallsyms_data(struct kallsyms *kallsyms);
/* After a module came or went. */
void kallsyms_forget_modules(struct kallsyms *kallsyms);

/* A symbol reaches to the next one, and at most `longest` bytes. */
struct kallsyms_symbol kallsyms_at(const struct kallsyms_table *table, size_t index,
				   uint64_t longest);
bool kallsyms_find(const struct kallsyms_table *table, uint64_t address, uint64_t longest,
		   struct kallsyms_symbol *symbol);
