/*
 * The function around an offset, whether or not it has a symbol.
 *
 * Stripping leaves the unwind tables, which give each function's bounds. A function that is known
 * only from those goes by its image and link-time address, as in libz.so.1+0x3a40.
 */
#pragma once

#include "lib/image/elf/elf_image.h"

/* False where no function is known to be. The name is "" for one that has no symbol. */
bool elf_image_function_at(struct elf_image *image, uint64_t offset, struct image_symbol *function);

/* The name of a function that has no symbol. The caller frees it. */
char *address_name(const char *image_path, uint64_t address) NEVER_NULL;
/* Whether that is what `name` is, for the function at `address`. */
bool is_address_name(const char *name, uint64_t address);
