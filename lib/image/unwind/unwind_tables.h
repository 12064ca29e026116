/* What an image holds that says how to unwind it. Private to lib/image. */
#pragma once

#include "lib/base/buffer.h"
#include "lib/image/unwind/cfi.h"

typedef void section_cover(const struct cfi_machine *machine, struct cfi_bytes section,
			   uint64_t end, struct cfi_output *output);

struct linker_section {
	uint64_t address;
	struct buffer contents;
	section_cover *cover;
};

struct unwind_tables {
	const struct cfi_machine *machine; /* NULL if nothing can be said */
	struct buffer eh_frame_bytes;
	struct cfi_table eh_frame, debug_frame;
	VECTOR(struct linker_section) linker_sections;
	uint64_t entry, entry_end; /* the entry point, and as much of it as has no table */
	bool go;
};

/* Sets `image->unwind`, which the image then owns. */
void unwind_tables_load(struct elf_image *image);

static inline struct cfi_bytes cfi_bytes_of(const struct buffer *buffer, uint64_t address)
{
	return (struct cfi_bytes){ buffer->bytes, buffer->size, address };
}
