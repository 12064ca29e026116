/* Writing files under a directory at the paths that a session or DWARF gives them. */
#pragma once

#include "lib/base/memory.h"
#include "lib/base/output_file.h"

/* Never outside `directory`: ".." stops there. The caller frees the result. */
char *mirror_path(const char *directory, const char *path) NEVER_NULL;

/* Makes the directories, and puts the file in place only once it is whole. */
bool mirror_write(const char *path, file_filler *fill, const void *context, struct error *err);
bool mirror_make_parent(const char *path, struct error *err);
