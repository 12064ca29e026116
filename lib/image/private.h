/* What the files of lib/image share. Nothing outside this directory includes it. */
#pragma once

#include "lib/image/elf_file.h"
#include "lib/image/elf_image.h"
#include "lib/image/symbol_table.h"

struct elf_image {
	struct elf_image_options options;
	struct elf_file *file;
	struct elf_file *debug; /* read it through elf_image_debug_file */
	bool debug_sought;
	char *content_identity;
	segment_list segments, load_segments;
	text_list problems;

	enum image_names names;
	bool functions_loaded, variables_loaded;
	struct symbol_table functions, variables;

	struct line_index *lines;
	struct unwind_tables *unwind;
	void (*free_unwind)(struct unwind_tables *tables); /* set by whoever sets `unwind` */
	size_t unwind_footprint;
};

/* The separate debug file, or NULL. Looks for it on the first call. */
struct elf_file *elf_image_debug_file(struct elf_image *image);
/* The offset of a link-time address; false outside the executable segments. */
bool elf_image_offset_of(const struct elf_image *image, uint64_t address, uint64_t *offset);
/* Opens another ELF file the way that the image's options say. NULL if it is absent or damaged. */
struct elf_file *elf_image_open_companion(struct elf_image *image, const char *path);
/* Adds to elf_image_problems, once. */
void elf_image_note_problem(struct elf_image *image, const char *format, ...) PRINTF_LIKE(2, 3);
