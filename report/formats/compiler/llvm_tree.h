/*
 * LLVM's sample profile, and its text form:
 *
 *   function:TOTAL:ENTRIES
 *    LINE[.DISCRIMINATOR]: COUNT [function_called_through_a_pointer:CALLS]...
 *    LINE[.DISCRIMINATOR]: inlined_function:TOTAL
 *     LINE[.DISCRIMINATOR]: COUNT
 *
 * A line is counted from the first line of its function, so that edits elsewhere do not spoil it.
 */
#pragma once

#include <stdio.h>

#include "lib/base/pool.h"
#include "lib/base/table.h"
#include "lib/image/dwarf/lines.h"

struct llvm_tree {
	struct table nodes;
	struct pool names;
	bool ignores_discriminators, has_discriminators;
};

void llvm_tree_init(struct llvm_tree *tree);
void llvm_tree_free(struct llvm_tree *tree);
/* Notes that an instruction ran `count` times. Each frame needs its function and its first line. */
void llvm_tree_add(struct llvm_tree *tree, struct source_chain chain, uint64_t count);
/* Notes that an instruction, which has been added, called `target` through a pointer. */
void llvm_tree_add_target(struct llvm_tree *tree, struct source_chain chain, const char *target,
			  uint64_t calls);
void llvm_tree_add_entries(struct llvm_tree *tree, const char *function, uint64_t count);
/* Call it once. */
void llvm_tree_write(struct llvm_tree *tree, FILE *out);
