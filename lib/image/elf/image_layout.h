/*
 * How an image's code is laid out, as plain data that sessions store too: its kind, its segments
 * and its symbols. An image is an executable, a library, the kernel, a module or JIT code.
 *
 * Code is located by its offset in the image:
 *   IMAGE_FILE, IMAGE_VDSO   the offset in the ELF file
 *   IMAGE_KERNEL             the distance from _stext
 *   IMAGE_MODULE             the distance from the module's load address
 *   IMAGE_JIT                the address, with a generation in the bits above it
 *   IMAGE_SOURCE             a function and a line, as lib/image/source_code.h describes
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "lib/base/vector.h"

/* The part of an IMAGE_JIT offset that is the address. */
#define JIT_ADDRESS_BITS 48
#define JIT_ADDRESS_MASK ((UINT64_C(1) << JIT_ADDRESS_BITS) - 1)

/*
 * How much of a file's DWARF will be read. Each level includes those before it. At every level but
 * the first the file is mapped into memory, so truncating it raises SIGBUS; the collector, which
 * must survive that, uses only the first.
 */
enum dwarf_use {
	DWARF_FOR_UNWINDING,
	DWARF_FOR_FUNCTIONS, /* inlined ones too, but no instruction's line: far quicker */
	DWARF_FOR_LINES,
};

/* Sessions store these numbers. */
enum image_kind {
	IMAGE_FILE = 0,
	IMAGE_KERNEL = 1,
	IMAGE_MODULE = 2,
	IMAGE_VDSO = 3,
	IMAGE_JIT = 4,     /* anonymous memory, and code that the kernel generated */
	IMAGE_UNKNOWN = 5, /* an address in no known mapping; its offsets are all 0 */
	IMAGE_SOURCE = 6,  /* a source file of an interpreted language */
};

/* Where an image's names came from, worst first. Sessions store these numbers. */
enum image_names {
	NAMES_UNREAD = 0,  /* the file was gone, changed or damaged */
	NAMES_NONE = 1,    /* it has no function symbols */
	NAMES_EXPORTS = 2, /* it is stripped: dynamic symbols and PLT stubs only */
	NAMES_FULL = 3,
};

/* Maps offsets to link-time addresses. */
struct image_segment {
	uint64_t offset, size, address;
};

/* Where the linker folded several functions into one, this stands between their names. */
#define FOLDED_SEPARATOR " | "

/* Symbols of one image never overlap. The name is as in the binary, mangled. */
struct image_symbol {
	uint64_t offset, size;
	const char *name;
};

typedef VECTOR(struct image_segment) segment_list;
typedef VECTOR(struct image_symbol) symbol_list;

/* Both are for ascending lists. Insertion refuses an empty symbol and one that overlaps. */
const struct image_symbol *symbol_list_find(const symbol_list *symbols, uint64_t offset);
bool symbol_list_insert(symbol_list *symbols, struct image_symbol symbol);

/* The link-time address of an offset; the offset itself where no segment holds it. */
uint64_t segment_list_address(const segment_list *segments, uint64_t offset);
/* The reverse; false where no segment holds the address. */
bool segment_list_offset(const segment_list *segments, uint64_t address, uint64_t *offset);
