/* One ELF file, with its separate debug file if there is one. Keep a handle to one thread. */
#pragma once

#include <stdbool.h>

#include "lib/base/memory.h"
#include "lib/base/text.h"
#include "lib/image/elf/image_layout.h"

#define SYSTEM_DEBUG_DIRECTORY "/usr/lib/debug"

struct elf_image;

struct elf_image_options {
	enum image_kind kind; /* decides what an offset means */
	/* Opens a candidate debug file, or returns -1. NULL means file_open_regular. */
	int (*open_file)(void *context, const char *path);
	void *context;
	enum dwarf_use dwarf_use;
	/* Optional: trees searched for debug files, before "/". Must outlast the image. */
	const text_list *roots;
	/* Optional: more directories that may hold split DWARF. Must outlast the image too. */
	const text_list *directories;
	/* Optional: the executable segments, for a debug file that stands in for its binary. */
	const segment_list *segments;
};

/*
 * Takes `fd` over, even on failure. `path` is where the file was, for finding its debug file.
 * Reads headers only; the rest is read on first use.
 */
struct elf_image *elf_image_open(int fd, const char *path, const struct elf_image_options *options,
				 struct error *err);
/* The same for a file that is opened by name. `options` may be NULL in both. */
struct elf_image *elf_image_open_path(const char *path, const struct elf_image_options *options,
				      struct error *err);
void elf_image_close(struct elf_image *image);
DEFINE_AUTO(elf_image, elf_image_close)

/* A descriptor of a file that holds the running kernel's 64-bit vdso, or -1. */
int vdso_open_own(void);

/* The build ID in hex or, with none, "content:" and a hash of the file. */
const char *elf_image_identity(struct elf_image *image);
bool identity_is_build_id(const char *identity);
/* The executable segments. */
const segment_list *elf_image_segments(struct elf_image *image);
/* The name and start of the executable section at a link-time address, or NULL. */
const char *elf_image_section_at(struct elf_image *image, uint64_t address, uint64_t *start);
/* The file that was opened. */
const char *elf_image_path(const struct elf_image *image);
/* The same, or NULL if that is a debug file, which has no machine code. */
const char *elf_image_code_path(struct elf_image *image);
/* A path at which a child process can read the file uncompressed. The caller frees it. */
char *elf_image_plain_path(const struct elf_image *image);
/* For a file that has no section headers, objdump's name for its machine; otherwise NULL. */
const char *elf_image_bare_machine(const struct elf_image *image);
/* The separate debug file, or NULL. */
const char *elf_image_debug_path(struct elf_image *image);
/* When the file was last written, in Unix nanoseconds. */
int64_t elf_image_modified(const struct elf_image *image);

/* Loads the symbols, which then no longer depend on the file, and says how complete they are. */
enum image_names elf_image_names(struct elf_image *image);
/* False in a gap between symbols. The name lasts as long as the image. */
bool elf_image_find_symbol(struct elf_image *image, uint64_t offset, struct image_symbol *symbol);
/* The data object at a link-time address. The result's `offset` is its link-time address. */
bool elf_image_find_variable(struct elf_image *image, uint64_t address,
			     struct image_symbol *variable);
/* The link-time address just past all that is loaded, zeroed data included. */
uint64_t elf_image_end(const struct elf_image *image);
/* Roughly the memory held, for callers that cache images. */
size_t elf_image_footprint(const struct elf_image *image);

/* Sentences for the user about what could not be read so far. Each names its file. */
const text_list *elf_image_problems(const struct elf_image *image);
