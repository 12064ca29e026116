/*
 * What an image exports by name, and the bytes that it starts with. Addresses are link-time ones.
 */
#pragma once

#include "lib/image/elf/elf_image.h"

struct elf_export {
	const char *name;
	uint64_t address, size; /* both 0 if the image does not define it */
};

/* Fills in those that it finds. */
void elf_image_find_exports(struct elf_image *image, struct elf_export *exports, size_t count);
/* The same for a symbol that is not exported, and so is missing from a stripped file. */
void elf_image_find_private(struct elf_image *image, struct elf_export *symbol);
/* Appends to `out`. False unless the file holds all the bytes. */
bool elf_image_read(struct elf_image *image, uint64_t address, uint64_t size, struct buffer *out);
