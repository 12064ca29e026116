/* The vdso is an ELF file that exists only in memory. */
#pragma once

#include <stdint.h>

/*
 * A file with the vdso that a thread has at [start, end), or -1. All 64-bit processes have the
 * collector's own; a 32-bit one is read from the thread, which may be 0 if there is none.
 */
int vdso_copy(uint32_t thread, uint64_t start, uint64_t end);
