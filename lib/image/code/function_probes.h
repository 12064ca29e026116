/* The probes that time a function from its entry to its return, without touching its stack. */
#pragma once

#include "lib/image/code/probe_roles.h"
#include "lib/image/elf/elf_image.h"

enum {
	LARGEST_PROBED_FUNCTION = 4 << 20, /* bytes */
	MOST_FUNCTION_PROBES = 256,
};

struct function_probe {
	uint64_t offset; /* in the file */
	enum probe_arrival arrival;
	enum probe_departure departure;
};

typedef VECTOR(struct function_probe) function_probe_list;

/*
 * Replaces `probes` with those for the function at the offset `entry`, at most one to a place. The
 * first is the entry's. Fails if the code cannot be read or is beyond the limits above.
 */
bool elf_image_function_probes(struct elf_image *image, uint64_t entry, function_probe_list *probes,
			       struct error *err);
