/*
 * Version 1 of the hand-over from libpc to a collector. Programs link libpc statically, so nothing
 * here may move: another layout needs another version, and collectors go on reading this one.
 *
 * Counters live in regions. A region is a memfd whose size is sealed, in native byte order:
 *
 *	struct region_header
 *	char name[capacity][REGION_NAME_SIZE]
 *	struct region_cell cell[capacity][cpus]
 *
 * A program offers each new region to whoever listens, by sending a struct region_hello and the
 * descriptor, and never waits for an answer. A collector that starts later finds it in procfs.
 *
 * Sums only ever grow, so any number of collectors can take differences. Extremes cannot be
 * subtracted, so each reader has a lane of them, which it empties as it reads. It claims lane N
 * with an open file description lock on byte N. Lane 0 is the program's own, and the kernel keeps
 * that lock until the program exits, crashes or calls exec: that is how a region's end is known.
 *
 * Room to grow: spare words are zero, and readers ignore them, as they do whatever follows the last
 * cell or the hello. So a later libpc may add figures there and still call itself version 1. Any
 * version keeps the hello, the file's name and its seals, by which a collector can say "too new".
 */
#pragma once

#include <fcntl.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/socket.h>
#include <sys/un.h>

#define REGION_FILE_NAME "pcprof-counters"
#define REGION_SEALS (F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL)
#define REGION_MAGIC 0x63706370U /* "pcpc" */

enum {
	REGION_VERSION = 1,
	REGION_NAME_SIZE = 128,
	REGION_BUCKETS = 256,
	REGION_LANES = 4,
	REGION_OWN_LANE = 0,
	REGION_MOST_COUNTERS = 2048,
	REGION_MOST_CPUS = 8192,
	LISTENER_SLOTS = 16, /* addresses for each user's collectors */
};

struct region_hello {
	uint32_t magic, version;
};

struct region_header {
	struct region_hello hello;
	uint32_t cpus, capacity;
	uint32_t count;    /* of names, each complete before it is counted */
	uint32_t floor_ns; /* what an empty path reads */
	uint32_t cost_ns;  /* of a start and a stop */
	uint32_t spare[9];
};

struct region_sums {
	uint64_t discarded, total_ns, byte_count, bytes;
	uint64_t histogram[REGION_BUCKETS]; /* its sum is the count */
};

/* Minima are kept inverted, so that all four only rise, and zero is empty. */
enum region_extreme {
	EXTREME_MIN_NS,
	EXTREME_MAX_NS,
	EXTREME_MIN_BYTES,
	EXTREME_MAX_BYTES,
	EXTREME_COUNT
};

struct region_cell {
	/* At most the lowest lane: a value within these is no new extreme. */
	uint64_t gate[EXTREME_COUNT];
	struct region_sums local;  /* changed only from its CPU, in restartable sequences */
	struct region_sums shared; /* changed with atomic instructions */
	uint64_t lanes[REGION_LANES][EXTREME_COUNT];
	uint64_t spare[4];
};

_Static_assert(sizeof(struct region_header) == 64, "the layout is fixed");
_Static_assert(sizeof(struct region_cell) == 4352, "the layout is fixed");

static inline size_t region_name_offset(uint32_t counter)
{
	return sizeof(struct region_header) + (size_t)counter * REGION_NAME_SIZE;
}

/* With `counter` equal to `capacity`, the size of the region. */
static inline size_t region_cells_offset(uint32_t capacity, uint32_t cpus, uint32_t counter)
{
	return region_name_offset(capacity) + (size_t)counter * cpus * sizeof(struct region_cell);
}

/* Exact below 16 ns, then eight buckets to each doubling. The last has all from 16 seconds up. */
static inline uint32_t region_bucket(uint64_t nanoseconds)
{
	const uint32_t shift = 60 - (uint32_t)__builtin_clzll(nanoseconds | 8);
	const uint32_t bucket = 8 * shift + (uint32_t)(nanoseconds >> shift);

	return bucket < REGION_BUCKETS ? bucket : REGION_BUCKETS - 1;
}

static inline struct flock region_lane_lock(uint32_t lane)
{
	return (struct flock){
		.l_type = F_WRLCK, .l_whence = SEEK_SET, .l_start = lane, .l_len = 1
	};
}

/* The SOCK_SEQPACKET address "\0pcprof/counters/UUUUUUUU/S", in hexadecimal. Returns its length. */
static inline socklen_t listener_address(struct sockaddr_un *address, uint32_t uid, uint32_t slot)
{
	static const char digits[] = "0123456789abcdef";
	size_t length = sizeof "\0pcprof/counters/" - 1;

	*address = (struct sockaddr_un){ AF_UNIX, "\0pcprof/counters/" };
	for (int shift = 28; shift >= 0; shift -= 4)
		address->sun_path[length++] = digits[uid >> shift & 15];
	address->sun_path[length++] = '/';
	address->sun_path[length++] = digits[slot];
	return (socklen_t)(offsetof(struct sockaddr_un, sun_path) + length);
}
