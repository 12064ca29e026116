/* The manglings that libiberty does not know: OCaml's, Fortran's and Haskell's. */
#pragma once

#include <stdbool.h>

#include "lib/base/buffer.h"

/* Fills `out`, which must be empty. False if the name is in none of these schemes. */
bool demangle_other_languages(const char *name, struct buffer *out);
