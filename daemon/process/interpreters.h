/* Finds the script among an interpreter's arguments. */
#pragma once

#include "lib/base/cursor.h"

/* By the program's file name, with or without a version: bash, python3.12, java. */
bool interpreter_is_known(const char *program);
/*
 * The file name of the script, or the module or class, that `program` was told to run; or NULL.
 * `arguments` are NUL-terminated words, with the program's own name first. The result points into
 * them.
 */
const char *interpreter_script(const char *program, struct cursor arguments);
