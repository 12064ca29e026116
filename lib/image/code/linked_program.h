/* A binary as the tools that rebuild it see it: how it was made, and its functions' exact names. */
#pragma once

#include "lib/base/pool.h"
#include "lib/image/elf/elf_image.h"

struct linked_function {
	uint64_t offset, size;
	const char *name;
	/* 0 if it is global; else its place by address, from 1, among the locals of that name. */
	uint32_t local_number;
};

struct linked_program {
	bool is_go;
	bool is_from_gcc;     /* it names its compilers, and none of them is based on LLVM */
	bool is_stripped;     /* any functions are from its debug file */
	bool has_relocations; /* it was linked with --emit-relocs */
	bool can_be_decoded;  /* this build of pcprof can decode its instructions */
	VECTOR(struct linked_function) functions; /* ascending, one for each address */
	struct pool names;
};

void linked_program_read(struct linked_program *program, struct elf_image *image);
void linked_program_free(struct linked_program *program);
/* NULL where no function holds the offset. */
const struct linked_function *linked_program_find(const struct linked_program *program,
						  uint64_t offset);
