/* Functions' names with less than all that the compiler says: to type them, and to fit a screen. */
#pragma once

#include "lib/base/text.h"

/* Without return type, template arguments and parameters: "ns::Box::get". The caller frees it. */
char *name_bare(const char *name);
/* Whether `typed` is the bare form of `name`, or a glob that fits either form. */
bool name_fits_loosely(const char *typed, const char *name);

/*
 * Appends the name, safe for a terminal, in at most `columns` characters. Parameters go first, then
 * template arguments, and then the start, so that the function's own word stays.
 */
void name_add_fitted(struct buffer *out, const char *name, size_t columns);
/* The characters in UTF-8 text. */
size_t name_columns(const char *text);
