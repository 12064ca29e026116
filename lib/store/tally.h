/*
 * A tally: counts in memory, with everything that they refer to.
 *
 * The collector fills one for each slice and the store writes it; reading a session, or several,
 * fills one again. Entries refer to each other by their number in the tally's own tables, and all
 * text is in its pool, so a tally stands alone.
 *
 * A collector describes each task as fully as it can, whatever the run's `separate` says, and adds
 * samples with tally_add_sample and waits with tally_add_wait. The store keeps the details apart
 * from the sums, so that a reader pays only for those that it asks for: see reader.h.
 *
 * Interpreted code needs no table of its own. Its image is the source file, and a function is a
 * symbol that is given a range of offsets of its own, within which the offset is the line. A
 * waker's stack can likewise be stored as further frames below the place of the wait.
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

/* What a thread was doing. Sessions store these numbers. */
enum task_state {
	STATE_RUNNING = 0,
	STATE_RUNNABLE = 1,
	STATE_IO = 2,
	STATE_LOCK = 3,
	STATE_SLEEPING = 4,
	TASK_STATES
};

/* "running", "runnable", "io", "lock" or "sleeping". */
const char *task_state_name(enum task_state state);

/*
 * Who ran or waited. An id is TALLY_NONE where it was not recorded, was not asked for, or has been
 * forgotten with age. Every field from `state` on is zero or NULL in those cases. A task with no
 * `tgid` has no `tid`, births or command line either.
 */
struct tally_task {
	uint32_t run;
	uint32_t executable; /* an image; TALLY_NONE for a kernel thread */
	uint32_t tgid, tid, cpu;
	uint32_t state;
	/*
	 * Any numbers that tell apart the processes, or threads, that had the same id in one run.
	 * Use 0 for the first to have an id and count up, since that packs best.
	 */
	uint32_t process_birth, thread_birth;
	/* Any bytes but NUL. In one tally, equal text has equal pointers. */
	const char *thread;       /* the thread's name at the time */
	const char *command;      /* the process's name */
	const char *command_line; /* with spaces between the arguments */
	/* The thread that ended a wait. Its ids are 0 if unknown. */
	const char *waker;
	uint32_t waker_tgid, waker_tid;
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

/*
 * When part of a count happened. Sessions keep times and lengths to the millisecond, rounded down
 * on a grid that begins at the run's start.
 */
struct tally_moment {
	int64_t time;   /* Unix nanoseconds */
	int64_t length; /* 0 for a sample; a wait is spread evenly over its length */
	uint64_t samples, period;
	uint32_t count; /* its number in the tally's counts, which gives the task and the stack */
	bool coarse;    /* set by readers: all that is known is the slice, whose span this is */
};

/*
 * The part of a moment from `since` up to `until`. The parts for adjoining ranges add up exactly.
 */
struct tally_moment tally_moment_within(struct tally_moment moment, int64_t since, int64_t until);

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
	/*
	 * Moments repeat what the counts hold, with times. Whoever clears the counts must clear
	 * these.
	 */
	VECTOR(struct tally_moment) moments;
	int64_t start, end; /* the Unix nanoseconds covered */
	int64_t origin;     /* set by readers: the start that since:+1s counts from */
	/*
	 * Whether times are known to the millisecond. Adding a sample or a wait sets it; a
	 * collector also sets it in a slice that stayed empty. After a reading, it is true only if
	 * it was true of every slice that was read.
	 */
	bool timed;
	/* Set by readers: a millisecond if `timed`, else the longest slice without times. */
	int64_t step;
};

void tally_init(struct tally *tally);
void tally_free(struct tally *tally);
/* No counts, losses, locks or paths. */
bool tally_is_empty(const struct tally *tally);

/*
 * Each finds or adds an entry and returns its number. A task's text is copied, up to
 * SESSION_LONGEST_TEXT bytes, and empty text becomes NULL.
 */
uint32_t tally_add_image(struct tally *tally, enum image_kind kind, const char *path,
			 const char *identity);
uint32_t tally_add_task(struct tally *tally, struct tally_task task);
uint32_t tally_add_frame(struct tally *tally, struct tally_frame frame);

/* Each adds to what is there. Names in keys are copied. */
void tally_add_count(struct tally *tally, struct tally_count_key key, uint64_t samples,
		     uint64_t period);
/*
 * Adds one sample to a count, with its time in Unix nanoseconds, which may lie outside the slice.
 */
void tally_add_sample(struct tally *tally, struct tally_count_key key, uint64_t period,
		      int64_t time);
/*
 * The same for something that took time; the moment's `count` is ignored. It may have begun long
 * before the slice. Once slices merge, though, it counts in the slice that holds it, so add a wait
 * that is still going on in pieces, one for each slice.
 */
void tally_add_wait(struct tally *tally, struct tally_count_key key, struct tally_moment wait);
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

/*
 * A hash of `salt` and of all of the task but its run and executable. Stored ids are made with it.
 */
uint64_t tally_task_digest(const struct tally_task *task, const char *salt);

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
