/* Arrows from the jumps of one function to their targets. */
#pragma once

#include "lib/base/text.h"

/*
 * `lines` are a function's lines in order: objdump's instructions, and NULL for anything between
 * them. Appends a gutter for each, all of one width.
 */
void jumps_draw(const char *const *lines, size_t count, text_list *gutters);
