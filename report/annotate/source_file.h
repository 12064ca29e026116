/* Finding a source file that debug information names, and reading it as numbered lines. */
#pragma once

#include <stdint.h>

#include "lib/base/memory.h"
#include "lib/base/text.h"
#include "lib/image/elf/elf_image.h"

/* All zeroes looks at the recorded path alone. The caller frees the lists. */
struct source_search {
	text_list directories; /* --search-dirs */
	text_list bases;       /* --base-dirs: prefixes to strip before searching */
	text_list roots;       /* --root and archive: trees that mirror the recorded paths */
};

struct source_file {
	char *path;       /* where it was found */
	int64_t modified; /* Unix nanoseconds */
	/* Line N is items[N - 1]: valid UTF-8 with its tabs, and without its line ending. */
	VECTOR(const char *) lines;
	struct buffer text;
};

/*
 * `binary` is the file that names `path`, or NULL if that is not known. Reports get passed on, so
 * another user's binary is refused, with EPERM, a file that is private from that user.
 */
struct source_file *source_file_open(const char *path, struct elf_image *binary,
				     const struct source_search *search, struct error *err);
void source_file_close(struct source_file *file);
DEFINE_AUTO(source_file, source_file_close)

/*
 * A warning, for the caller to free, if the file is newer than the binary built from it; else NULL.
 * `built` is elf_image_modified.
 */
char *source_file_staleness(const struct source_file *file, const char *binary, int64_t built);
