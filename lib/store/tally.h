/*
 * A tally: counts in memory, with everything that they refer to.
 *
 * The collector fills one for each slice and the store writes it; reading a session, or several,
 * fills one again. Entries refer to each other by their number in the tally's own tables, and all
 * text is in its pool, so a tally stands alone.
 */
#pragma once

#include <stdint.h>

#include "lib/base/pool.h"
#include "lib/base/table.h"
#include "lib/image/elf/image_layout.h"
#include "lib/store/frame_tree.h"
#include "lib/store/run.h"

/* No image, no caller, or an id that was not recorded. */
#define TALLY_NONE UINT32_MAX
/* In place of a caller: the stack was cut here. */
#define TALLY_TRUNCATED (UINT32_MAX - 1)

enum cpu_mode {
	MODE_USER = 0,
	MODE_KERNEL = 1
};

struct tally_image {
	struct tally_image_key {
		const char *path;     /* the kernel's is "vmlinux" or "no-vmlinux" */
		const char *identity; /* as elf_image_identity; "" if unknown */
	} key;
	enum image_kind kind;
	enum image_names names;
	const char *file; /* where its ELF file was, if not at `path` (a vmlinux); else NULL */
	segment_list segments;
	symbol_list symbols; /* those that were hit, ascending */
};

/* Who ran. `tid` and `cpu` are TALLY_NONE unless separated; `tgid` may be forgotten with age. */
struct tally_task {
	uint32_t run;
	uint32_t executable; /* an image; TALLY_NONE for a kernel thread */
	uint32_t tgid, tid, cpu;
};

struct tally_count {
	struct tally_count_key {
		struct tally_frame leaf; /* with no stack, its caller is TALLY_NONE */
		uint32_t task;
		uint16_t event; /* in the task's run */
		uint16_t mode;
	} key;
	uint64_t samples, period;
};

/* What did not become a sample. Every field adds up over time. */
struct tally_loss {
	struct tally_loss_key {
		uint32_t run, event;
	} key;
	uint64_t lost, throttles;
	uint64_t enabled_ns, running_ns; /* they differ when counters were multiplexed */
};

/* Sessions store these numbers. */
enum lock_type {
	LOCK_SPIN = 0,
	LOCK_RWLOCK_READ = 1,
	LOCK_RWLOCK_WRITE = 2,
	LOCK_MUTEX = 3,
	LOCK_RWSEM_READ = 4,
	LOCK_RWSEM_WRITE = 5,
	LOCK_RT_MUTEX = 6,
	LOCK_SEMAPHORE = 7,
	LOCK_USER_MUTEX = 8,
	LOCK_USER_CONDITION = 9,
	LOCK_USER_OTHER = 10,
	LOCK_TYPE_COUNT
};

/* The maxima combine by maximum; the rest add up. Unsampled figures are scaled by their rate. */
struct lock_figures {
	uint64_t contentions_sampled, contentions, wait_ns, max_wait_ns;
	uint64_t acquisitions_sampled, acquisitions, holds, hold_ns, max_hold_ns;
};

struct tally_lock {
	struct tally_lock_key {
		struct tally_frame site; /* the caller of the lock function */
		const char *name;        /* its symbol, or "" */
		uint64_t id;             /* opaque: never an address */
		uint32_t task;
		uint32_t type;
	} key;
	struct lock_figures figures;
};

enum {
	PATH_BUCKETS = 256
};

/* The minima mean something only once `count` (or `byte_count`) is above 0. */
struct path_figures {
	uint64_t count, discarded, total_ns, min_ns, max_ns;
	/* Of the measurements that carried a volume. */
	uint64_t byte_count, bytes, min_bytes, max_bytes;
	uint64_t histogram[PATH_BUCKETS]; /* of durations */
};

struct tally_path {
	struct tally_path_key {
		const char *name;
		uint32_t task;   /* its `cpu` is always set */
		uint32_t source; /* how it was measured: libpc or a kind of probe */
	} key;
	struct path_figures figures;
};

struct tally {
	struct pool strings;
	VECTOR(struct run) runs; /* empty in a collector's slice, whose run is always number 0 */
	struct table images, tasks;
	struct frame_tree frames;
	struct table counts, losses, locks, paths;
	int64_t start, end; /* the Unix nanoseconds covered */
};

void tally_init(struct tally *tally);
void tally_free(struct tally *tally);
/* No counts, losses, locks or paths. */
bool tally_is_empty(const struct tally *tally);

/* Each finds or adds an entry and returns its number. */
uint32_t tally_add_image(struct tally *tally, enum image_kind kind, const char *path,
			 const char *identity);
uint32_t tally_add_task(struct tally *tally, struct tally_task task);
uint32_t tally_add_frame(struct tally *tally, struct tally_frame frame);

/* Each adds to what is there. Names in keys are copied. */
void tally_add_count(struct tally *tally, struct tally_count_key key, uint64_t samples,
		     uint64_t period);
void tally_add_loss(struct tally *tally, const struct tally_loss *loss);
void tally_add_lock(struct tally *tally, struct tally_lock_key key,
		    const struct lock_figures *figures);
void tally_add_path(struct tally *tally, struct tally_path_key key,
		    const struct path_figures *figures);
void lock_figures_add(struct lock_figures *sum, const struct lock_figures *more);
void path_figures_add(struct path_figures *sum, const struct path_figures *more);

/* Copies the name. A symbol that overlaps one already there is ignored. */
void tally_add_symbol(struct tally *tally, uint32_t image, struct image_symbol symbol);
/* NULL where no symbol holds the offset. */
const struct image_symbol *tally_find_symbol(const struct tally_image *image, uint64_t offset);

/* Whether such code is charged to the program that ran it, under the given `enum separate` bits. */
bool tally_is_nested(enum cpu_mode mode, enum image_kind kind, uint32_t separate);
/* The image that a count is charged to under those bits. */
uint32_t tally_application(const struct tally *tally, const struct tally_count_key *key,
			   uint32_t separate);

static inline bool tally_is_frame(uint32_t caller)
{
	return caller < TALLY_TRUNCATED;
}

static inline struct tally_image *tally_image(const struct tally *tally, uint32_t image)
{
	return table_at(&tally->images, image);
}

static inline const struct tally_task *tally_task(const struct tally *tally, uint32_t task)
{
	return table_at(&tally->tasks, task);
}

static inline const struct tally_frame *tally_frame(const struct tally *tally, uint32_t frame)
{
	return &tally->frames.items[frame].frame;
}
