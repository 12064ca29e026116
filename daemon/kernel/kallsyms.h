/*
 * The running kernel's symbols, from /proc/kallsyms.
 *
 * The kernel needs 50 ms or more to print that file, so it is read in parts and only as far as
 * needed, and the first part is cached. It lists the kernel's own code first, then its data, and
 * then modules and generated code. It gives no sizes: a symbol is taken to reach to the next one,
 * up to a limit set by the caller.
 */
#pragma once

#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>

#include "lib/base/buffer.h"
#include "lib/image/elf/image_layout.h"

/*
 * On x86, room is left before each function for the kernel to patch. It has a symbol of its own, so
 * leaving those out halves the table.
 */
#define PADDING_PREFIX "__pfx_"
#define FUNCTION_PADDING 16U

struct kallsyms_symbol {
	uint64_t address, size;
	const char *name, *owner; /* the owner is a module, or "" for the kernel itself */
};

struct kallsyms_entry {
	uint64_t address;
	uint32_t name;              /* in the table's text, as is the owner */
	unsigned int owner : 31;    /* the kernel itself is 0, "" */
	unsigned int is_padded : 1; /* the FUNCTION_PADDING bytes before it are no one's */
};

struct kallsyms_table {
	VECTOR(struct kallsyms_entry) entries; /* ascending, one for each address */
	/* Every 32nd entry. A search starts among these, which stay in the CPU's cache. */
	VECTOR(struct kallsyms_entry) signposts;
	struct buffer text;
	bool loaded;
};

struct kallsyms {
	const char *path;
	bool located, reading_ahead;
	pthread_t reader;
	atomic_bool abandoned; /* tells the reader to stop */
	FILE *rest;            /* open where the kernel's own code ended */
	char chunk[4096];      /* its buffer */
	struct kallsyms_table core, loadable, data;
	uint64_t text, stext, etext; /* 0 if addresses are hidden */
	uint64_t idle_start, idle_end;
};

void kallsyms_free(struct kallsyms *kallsyms);

/* Reads only the first lines. */
bool kallsyms_is_hidden(const struct kallsyms *kallsyms);
/* Starts the work of kallsyms_locate on another thread. The struct must not move afterwards. */
void kallsyms_read_ahead(struct kallsyms *kallsyms);
/* Reads the kernel's own functions, and sets the addresses from `text` to `idle_end`. */
void kallsyms_locate(struct kallsyms *kallsyms);
/* Needs kallsyms_locate first. The symbol's texts last until the modules are forgotten. */
bool kallsyms_find_function(struct kallsyms *kallsyms, uint64_t address, uint64_t longest,
			    struct kallsyms_symbol *symbol);
/* The functions of modules and generated code, and all variables. Each is read on first use. */
const struct kallsyms_table *kallsyms_loadable(struct kallsyms *kallsyms);
const struct kallsyms_table *kallsyms_data(struct kallsyms *kallsyms);
/* Drops those two tables, because a module has come or gone. */
void kallsyms_forget_modules(struct kallsyms *kallsyms);

/* A symbol reaches to the next one, and at most `longest` bytes. */
struct kallsyms_symbol kallsyms_at(const struct kallsyms_table *table, size_t index,
				   uint64_t longest);
bool kallsyms_find(const struct kallsyms_table *table, uint64_t address, uint64_t longest,
		   struct kallsyms_symbol *symbol);
