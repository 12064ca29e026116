/* Running another of pcprof's programs, and a place for what it writes. */
#pragma once

#include "lib/base/error.h"

/* The file beside the running program, or NULL if access() refuses it. The caller frees it. */
char *scratch_sibling_file(const char *name, int access_mode);
/* The program of that name beside the running one, or else the bare name. The caller frees it. */
char *scratch_sibling_program(const char *name);

/*
 * A private temporary directory, the same at each call, or NULL. It is removed with its contents
 * however the process ends.
 */
const char *scratch_directory(struct error *err);
/* The same, but if it has yet to be made, it is made in `parent` rather than under TMPDIR. */
const char *scratch_directory_in(const char *parent, struct error *err);
