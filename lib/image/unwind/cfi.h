/* The entries of an .eh_frame or .debug_frame section, which is not trusted. */
#pragma once

#include "lib/base/cursor.h"
#include "lib/image/unwind/unwind_rows.h"

/* What rows need to know about an instruction set. Registers have their DWARF numbers. */
struct cfi_machine {
	uint16_t elf_machine;
	uint8_t word;
	uint8_t stack_pointer, frame_pointer, base_pointer;
	uint8_t first_saved, saved_count; /* the registers of unwind_saved_at */
};

/* Bytes of an image, with their link-time address. */
struct cfi_bytes {
	const uint8_t *bytes;
	size_t size;
	uint64_t address;
};

struct cfi_index_entry {
	uint64_t start;
	size_t position; /* of the function's entry in the section */
};

struct cfi_table {
	const struct cfi_machine *machine;
	struct cfi_bytes section;
	bool debug_frame;
	VECTOR(struct cfi_index_entry) index; /* ascending */
};

/* A frame description entry, with what its common information entry says. */
struct cfi_function {
	uint64_t start, end;
	uint64_t code_alignment, return_register;
	int64_t data_alignment;
	bool signal_frame;
	struct cursor initial_instructions, instructions;
};

/* Rows whose `start` and `end` are link-time addresses, clipped to [from, to) as they are added. */
struct cfi_output {
	unwind_row_list *rows;
	uint64_t from, to;
};

/* NULL for an instruction set that cannot be unwound. */
const struct cfi_machine *cfi_machine_of(uint16_t elf_machine);

/* Where an .eh_frame_hdr says that its .eh_frame is, or 0. */
uint64_t cfi_header_section(const struct cfi_machine *machine, struct cfi_bytes header);
/* Fills the index from `header`, or from the section itself if that is empty or has no table. */
void cfi_table_index(struct cfi_table *table, struct cfi_bytes header);
/* The first index entry that can hold `address` or a later one. */
size_t cfi_table_search(const struct cfi_table *table, uint64_t address);
bool cfi_table_function(const struct cfi_table *table, size_t entry, struct cfi_function *function);

/* Signed LEB128. */
int64_t cfi_read_signed(struct cursor *cursor);

/* Covers the output from `from` up to `end` with `row`, and advances `from`. */
void cfi_output_add(struct cfi_output *output, uint64_t end, const struct unwind_row *row);
/* Covers the output up to the function's end. */
void cfi_run(const struct cfi_machine *machine, const struct cfi_function *function,
	     struct cfi_output *output);
