/* What a fuzz target defines, and what it may use. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* Each target defines these two. write_seeds() calls add_seed() with valid inputs that it makes. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
void write_seeds(void);

void add_seed(const void *data, size_t size);
void add_text_seed(const char *text);

/* The input with a NUL after it; the caller frees it. */
char *input_as_text(const uint8_t *data, size_t size);

/* The path of a regular file that holds the input until the next call. */
const char *input_as_file(const uint8_t *data, size_t size);
