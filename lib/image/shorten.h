/* The "smart" style of demangling. Private to lib/image. */
#pragma once

#include "lib/base/buffer.h"

/* Rewrites a demangled C++ name with the standard library's types as people spell them. */
void shorten_standard_types(struct buffer *name);
