/* Symbol names as their programmer wrote them: C++, Rust, D, OCaml, Fortran and Haskell. */
#pragma once

#include "lib/base/memory.h"

enum demangle_style {
	DEMANGLE_NORMAL,
	DEMANGLE_NONE,
	DEMANGLE_SMART, /* also shortens the types of the C++ standard library */
};

/* Accepts "none", "normal" and "smart". */
bool demangle_parse_style(const char *text, enum demangle_style *style, struct error *err);
/* The caller frees the result. Other names are copied, and suffixes such as @plt are kept. */
char *demangle(const char *name, enum demangle_style style) NEVER_NULL;
/*
 * How much of a mangled name is that of the function which the compiler cloned it from, as with
 * f.cold or f.part.0.isra.0. For any other name, all of it.
 */
size_t clone_parent_length(const char *name);
