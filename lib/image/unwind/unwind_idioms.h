/* Rows for code that has no table, from instructions that linkers and C libraries always use. */
#pragma once

#include "lib/image/unwind/cfi.h"

/* Each covers the output up to `end`. */

/* `code` holds the output's range, with whatever surrounds it in the segment. */
void idioms_cover_code(const struct cfi_machine *machine, struct cfi_bytes code, uint64_t end,
		       struct cfi_output *output);
void idioms_cover_plt(const struct cfi_machine *machine, struct cfi_bytes section, uint64_t end,
		      struct cfi_output *output);
/* For x86's .init and .fini. */
void idioms_cover_init(const struct cfi_machine *machine, struct cfi_bytes section, uint64_t end,
		       struct cfi_output *output);
/* For a short arm64 section that holds nothing but functions. */
void idioms_cover_arm64(const struct cfi_machine *machine, struct cfi_bytes section, uint64_t end,
			struct cfi_output *output);
