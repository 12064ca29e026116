/* Basic blocks: runs of instructions that all execute equally often. A call does not end one. */
#pragma once

#include "lib/image/elf/elf_image.h"

struct block_instruction {
	uint64_t offset; /* from the start of the function */
	uint64_t target; /* likewise, if it jumps; that may be outside the function */
	uint32_t length;
	bool starts_block, calls_pointer;
	bool continues, jumps; /* to the next instruction, and to its target; a branch does both */
};

typedef VECTOR(struct block_instruction) block_listing;

/*
 * Appends the function's instructions in ascending order. A case of a jump table is seen to start
 * a block only if the case before it does not fall through. Unreadable code adds nothing.
 */
void elf_image_blocks(struct elf_image *image, uint64_t offset, uint64_t size,
		      block_listing *listing);
