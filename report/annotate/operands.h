/*
 * The names in objdump's operands, as in "call 1150 <name+0x10>", made to agree with the headings.
 */
#pragma once

#include "report/profile/profile.h"

/* `file` is the image's. The caller frees the result. */
char *operands_rename(struct profile *profile, uint32_t image, struct elf_image *file,
		      const char *line) NEVER_NULL;
