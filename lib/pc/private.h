/* Inside libpc. The names have a prefix because the static library cannot hide them. */
#pragma once

#include <time.h>

#include "lib/pc/line.h"
#include "lib/pc/pcprof/pc.h"
#include "lib/pc/protocol.h"

/*
 * Compiled programs contain these two structures, so their sizes are fixed. New state must go in
 * pc_spare, which is zero, or in the bits above pc_place's flag.
 */
_Static_assert(sizeof(struct pc) == 16, "the ABI is fixed");
_Static_assert(sizeof(struct pc_counter) == 32 && offsetof(struct pc_counter, pc_name) == 0 &&
		       offsetof(struct pc_counter, pc_cells) == 8,
	       "the ABI is fixed");

#pragma GCC visibility push(hidden)

static inline uint64_t read_nanoseconds(clockid_t clock)
{
	struct timespec now = { 0 };

	clock_gettime(clock, &now);
	return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

/* setup.c: what was found out about the machine, before the first counter was made. */
struct libpc_setup {
	uint64_t cycle_scale;  /* nanoseconds in 2^32 cycles; 0 if clock_gettime is used instead */
	uint64_t usual_cycles; /* the most that can be scaled in 64 bits; 0 without them or rseq */
	ptrdiff_t rseq_offset;
	bool has_rseq;
	uint32_t cpus;
	uint32_t floor_ns, cost_ns;
};

extern struct libpc_setup libpc_setup;
/* Takes measurements that belong to no counter: every CPU's cell, with a stride of 0. */
extern struct region_cell libpc_scratch;

void libpc_set_up(void);
/* The start of a small file, as a string; false if it cannot be read. */
bool libpc_read_text(const char *path, char *text, size_t size);

/* region.c */
struct region {
	char *base;
	uint32_t capacity, count;
	struct path_line *at_reset; /* each counter's sums at the last pc_reset */
	int fd;                     /* -1 if the memory is private */
	uint64_t device, inode;
};

bool libpc_region_open(struct region *region, uint32_t capacity);
/* In the child of a fork: puts a region of its own, with the same names, at the same address. */
void libpc_region_renew(struct region *region);
/* Closes the descriptor, but leaves the memory mapped. */
void libpc_region_close_file(struct region *region);

static inline char *region_name(const struct region *region, uint32_t counter)
{
	return region->base + region_name_offset(counter);
}

static inline struct region_cell *region_cells(const struct region *region, uint32_t counter)
{
	return (void *)(region->base +
			region_cells_offset(region->capacity, libpc_setup.cpus, counter));
}

/* offer.c: sends the region to every collector that may have it, without waiting. */
void libpc_offer(int fd);

/* summary.c: a counter's figures since the last reset, and resetting them. */
struct path_line libpc_summarize(const struct region *region, uint32_t counter);
void libpc_reset_counter(struct region *region, uint32_t counter);

#pragma GCC visibility pop
