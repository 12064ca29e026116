/* What the instructions before an address say about its being a return address. */
#pragma once

#include "lib/base/cursor.h"
#include "lib/image/elf/elf_image.h"

enum call_evidence {
	CALL_UNKNOWN, /* the code cannot be read */
	CALL_ABSENT,
	CALL_PRESENT,
};

/*
 * Functions are given as hashes, which are 0 if unknown. A call within an image knows its callee by
 * place, and a call to a PLT stub by name. Holds no pointers and no padding.
 */
struct call_site {
	uint64_t evidence;
	uint64_t callee;
	uint64_t function_place, function_name; /* of the function that holds the address */
};

struct call_site elf_image_call_site(struct elf_image *image, uint64_t offset);

/*
 * Whether `code` ends in a call. If that is direct, `distance` gets how far its target is from the
 * end. Where the bytes can be read in several ways, one that is a call is enough.
 */
bool code_ends_in_call(uint16_t elf_machine, struct cursor code, bool *direct, int64_t *distance);
