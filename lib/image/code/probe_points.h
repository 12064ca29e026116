/* Places in an image where a probe can be put. Offsets are those of the file, as uprobes want. */
#pragma once

#include "lib/image/elf/elf_image.h"

/*
 * The entry of the function with this mangled name, under any of its aliases. Fails, saying why, if
 * there is none, if several static functions share the name, or if it is an IFUNC resolver.
 */
bool elf_image_find_function(struct elf_image *image, const char *name, uint64_t *offset,
			     struct error *err);

/* One site of a USDT probe. The strings last as long as the image. */
struct usdt_site {
	const char *provider, *name, *arguments;
	uint64_t offset;
	uint64_t semaphore_offset; /* 0 if it has none */
};

typedef VECTOR(struct usdt_site) usdt_site_list;

/* Appends every site. */
void elf_image_usdt_sites(struct elf_image *image, usdt_site_list *sites);
