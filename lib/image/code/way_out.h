/*
 * Unwind rules for x86-64 code that has no table, such as the assembly of codecs and of GMP.
 *
 * Stripped code does not say where its functions begin. But whatever a function has done to the
 * stack, it undoes before it returns, so the rules can be read from any way out of it.
 */
#pragma once

#include "lib/image/unwind/cfi.h"

/*
 * The rules that hold before the instruction at `address`. The row is UNWIND_NO_TABLE if no way to
 * a return lies within `code`, or this build has no Zydis. It is a guess, so
 * check that the return address follows a call.
 */
struct unwind_row code_way_out(struct cfi_bytes code, uint64_t address);
struct unwind_row elf_image_way_out(struct elf_image *image, uint64_t offset);
