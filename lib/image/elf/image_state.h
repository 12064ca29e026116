/*
 * The inside of struct elf_image, and the functions that fill it in. Only lib/image includes this.
 *
 * An image starts with its headers alone. Symbols, the debug file, line tables and unwind tables
 * are each loaded on first use and kept here. The last two belong to dwarf/ and unwind/, which this
 * folder does not call, so each of them leaves a function that frees what it built.
 */
#pragma once

#include "lib/image/elf/elf_file.h"
#include "lib/image/elf/elf_image.h"
#include "lib/image/elf/symbol_table.h"

#define CONTENT_IDENTITY "content:"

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
	struct symbol_table stubs;           /* code that the file's own symbols leave unnamed */
	struct symbol_table unsized_exports; /* their ends are found in lib/image/functions.c */

	struct line_index *lines;
	void (*free_lines)(struct line_index *lines);
	struct unwind_tables *unwind;
	void (*free_unwind)(struct unwind_tables *tables);
	size_t unwind_footprint;
};

/* The separate debug file, or NULL. Looks for it on the first call. */
struct elf_file *elf_image_debug_file(struct elf_image *image);
/* Makes this the debug file, if it belongs to the image and holds more than the present one. */
void elf_image_offer_debug_file(struct elf_image *image, const char *path);
/* Appends the directories that hold debug files: $PCPROF_DEBUG_DIRS, then those of each root. */
void debug_directories(const text_list *roots, text_list *directories);
/* Where a debug directory keeps the file with a build ID. The caller frees the result. */
char *debug_path_for_build_id(const char *directory, const char *build_id);

/* What elf_image_names would say, judging by headers alone. */
enum image_names elf_image_expected_names(struct elf_image *image);
/* Each adds to image->stubs. Call them after image->functions has been loaded and sorted. */
void elf_image_name_plt_stubs(struct elf_image *image);
void elf_image_name_vdso_bodies(struct elf_image *image);

/* The offset of a link-time address; false outside the executable segments. */
bool elf_image_offset_of(const struct elf_image *image, uint64_t address, uint64_t *offset);
/* Opens another ELF file the way that the image's options say. NULL if it is absent or damaged. */
struct elf_file *elf_image_open_companion(struct elf_image *image, const char *path);
/* Adds to elf_image_problems, once. */
void elf_image_note_problem(struct elf_image *image, const char *format, ...) PRINTF_LIKE(2, 3);
