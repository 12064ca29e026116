/*
 * What is mapped where in one address space. All zeroes is an empty map.
 *
 * No record announces an unmap, so a new mapping replaces whatever part of older ones it covers.
 */
#pragma once

#include "daemon/process/binary.h"
#include "daemon/records/record.h"

/* What one map record said. The pieces of a mapping, and their copies in children, share it. */
struct map_source {
	uint32_t references;
	enum image_kind kind;
	bool deleted;
	bool listed;        /* it was there before we looked, and no record told of its making */
	bool member_sought; /* it is known whether the file is an archive that holds the code */
	uint32_t mapped_by; /* the pid of the process that made the mapping */
	uint64_t start, end, offset, device, inode;
	uint64_t member_start; /* where in such an archive its binary begins */
	int64_t mapped_at;     /* Unix time */
	struct binary *binary; /* counted as in use by this; NULL until it is needed */
	uint64_t searched;     /* the slice in which its file was last looked for */
	uint64_t displaced;    /* the slice in which it took another file's place, or 0 */
	char build_id[2 * LONGEST_BUILD_ID + 1];
	char path[];
};

struct mapping {
	uint64_t start, end, offset;
	struct map_source *source;
};

typedef VECTOR(struct mapping) address_map;

/* Where an address is in the mapping's binary, once that has been found. */
static inline uint64_t mapping_offset(const struct mapping *mapping, uint64_t address)
{
	return mapping->offset + (address - mapping->start) - mapping->source->member_start;
}

/* With one reference. Takes " (deleted)" off the path. */
struct map_source *map_source_new(const struct record_map *map);
/* Both accept NULL. */
struct map_source *map_source_hold(struct map_source *source);
void map_source_release(struct map_source *source);

/* Adds a reference to the source. A NULL source leaves the range unmapped. */
void address_map_put(address_map *map, struct mapping mapping);
/* NULL if nothing is there. */
const struct mapping *address_map_find(const address_map *map, uint64_t address);
/* The last mapping that starts at or before the address, or NULL. */
const struct mapping *address_map_before(const address_map *map, uint64_t address);
void address_map_copy(address_map *to, const address_map *from);
void address_map_free(address_map *map);
