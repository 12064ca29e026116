/* Finding the file of a recorded image. One whose identity differs is never used. */
#pragma once

#include "lib/image/elf/elf_image.h"

/* Where to look besides the usual places. All zeroes is valid. */
struct image_search {
	text_list image_paths; /* --image-path: directories, searched in depth, or files */
	text_list roots;       /* --root and archive: trees that mirror the recorded paths */
	bool debuginfod;       /* ask the servers in $DEBUGINFOD_URLS when all else fails */
	bool without_lines;    /* open images with DWARF_FOR_FUNCTIONS */

	/* The rest is private. */
	text_list listing, shallow_listing;
	VECTOR(int) held; /* descriptors that found images are named by */
	bool listed, servers_failed;
};

/* What a session says about an image. */
struct image_wanted {
	enum image_kind kind;
	const char *path, *identity;
	const char *file;             /* optional: where its ELF file was, if not at `path` */
	const char *kernel_release;   /* optional: for the kernel, modules and the vdso */
	const segment_list *segments; /* optional: lets a debug file stand in for a lost binary */
};

/*
 * The image with the best debug data to be had, ready for lib/image/dwarf/lines.h; or NULL, and
 * `why` is a sentence for the user. `search` must outlast the image.
 */
struct elf_image *image_locate(struct image_search *search, const struct image_wanted *wanted,
			       struct error *why);
/*
 * Returns the image only if it would give better names than `known`. This is quick when it would
 * not, because only headers are read. `why` is filled in if no file was found at all.
 */
struct elf_image *image_locate_better_names(struct image_search *search,
					    const struct image_wanted *wanted,
					    enum image_names known, struct error *why);
/* Frees the lists too. */
void image_search_free(struct image_search *search);
