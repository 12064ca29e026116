/*
 * The binaries that a profile holds open. A profile may cover more of them than a process may have
 * descriptors, so the one that was used longest ago is closed to make room, and is found again if
 * it is needed.
 */
#pragma once

#include "lib/image/elf/elf_image.h"

/* It must stay at one address until open_files_free. */
struct open_file {
	struct elf_image *image; /* NULL while it is closed */
	uint64_t last_use;
};

struct open_files *open_files_new(void);
/* Closes them all. Accepts NULL. */
void open_files_free(struct open_files *files);
/* Takes `image` over, and puts it in `file`. */
void open_files_add(struct open_files *files, struct open_file *file, struct elf_image *image,
		    enum image_kind kind);
/* The file's image, or NULL if it is closed. */
struct elf_image *open_files_use(struct open_files *files, struct open_file *file);
