/* Call frame information, reduced to plain rows that can be cached and sent between processes. */
#pragma once

#include <stdint.h>

#include "lib/base/vector.h"
#include "lib/image/elf_image.h"

/* How to find the caller from code at offsets [start, end). Holds no pointers. */
struct unwind_row {
	uint64_t start, end;
};

typedef VECTOR(struct unwind_row) unwind_row_list;

/*
 * Appends adjoining rows in ascending order, one of which holds `offset`: as many of its
 * neighbours as come cheaply. Code with no unwind information gets a row that says so.
 */
void elf_image_unwind_rows(struct elf_image *image, uint64_t offset, unwind_row_list *rows);
