/*
 * Finds the file behind a mapping.
 *
 * The path in a record may lead elsewhere by now, or only inside a container. So several routes are
 * tried, and a file is accepted only if it has the mapping's build ID or, failing one, is the same
 * inode and has not changed since it was mapped.
 */
#pragma once

#include "daemon/process/process.h"

struct finder {
	struct binaries *binaries;
	const struct processes *processes;
	struct sandbox *sandbox;
	/* This one parses nothing, so no file can take it over and then read others' memory. */
	struct sandbox *memory_sandbox;
	bool same_host;               /* inode numbers in the records are this machine's */
	const text_list *image_paths; /* or NULL */
	struct table identities;      /* of files seen before */
	struct table inodes;          /* the binary that each was last found to hold */
};

void finder_init(struct finder *finder, struct binaries *binaries,
		 const struct processes *processes);
void finder_free(struct finder *finder);

/* Never NULL: where the file cannot be found, the binary has none. */
struct binary *finder_binary(struct finder *finder, const struct process *process,
			     struct map_source *source);
/* An O_PATH descriptor for the root that the process sees, or -1. A dead one's is its parent's. */
int finder_open_root(const struct finder *finder, const struct process *process);
