/*
 * Reading a session, live or closed. The file is not trusted, and is closed again on return.
 *
 * A slice has two layers. Its sums know a task's executable and process, and its thread and CPU
 * only where the run's `separate` says so. Its details divide those sums by thread, CPU, state and
 * millisecond. They are unpacked only for one of READ_DETAILS, for a timeline, or where since or
 * until falls inside the slice. Counts that differ only in what was not asked for arrive as one, so
 * ask for the least: 20,000 threads of five names are five tasks under READ_THREAD_NAMES |
 * READ_NO_PROCESSES.
 */
#pragma once

#include "lib/store/timeline.h"

/* A point in time: Unix nanoseconds, or nanoseconds after the session's start. */
struct session_time {
	enum {
		TIME_UNSET,
		TIME_ABSOLUTE,
		TIME_FROM_START
	} kind;
	int64_t nanoseconds;
	int64_t next; /* when a time of day comes round again, else 0 */
};

/* Unix nanoseconds, or `unset`. */
int64_t session_time_resolve(struct session_time time, int64_t session_start, int64_t unset);

#define FOLDED_OFFSET UINT64_MAX

enum session_part {
	READ_COUNTS = 1,
	READ_SYMBOLS = 2,
	READ_STACKS = 4, /* without it, every caller is TALLY_NONE */
	READ_LOCKS = 8,
	READ_PATHS = 16,
	READ_ALL_IMAGES = 32, /* and not just those that the slices read refer to */
	/*
	 * Far quicker: a count's offset is that of the symbol that holds it, or else FOLDED_OFFSET,
	 * and its caller is TALLY_NONE.
	 */
	READ_FOLDED = 64,
	/* Far fewer counts: a task's `tgid` is TALLY_NONE unless its run separates threads. */
	READ_NO_PROCESSES = 128,

	/* Each of these fills in more of a task, in counts, locks and paths alike. */
	READ_THREAD_NAMES = 1 << 8,
	READ_TIDS = 1 << 9, /* with `thread_birth`; overrides READ_NO_PROCESSES */
	READ_COMMANDS = 1 << 10,
	READ_COMMAND_LINES = 1 << 11, /* overrides READ_NO_PROCESSES */
	READ_CPUS = 1 << 12,
	READ_STATES = 1 << 13,
	READ_WAKERS = 1 << 14,
	/* With any of them, a task that has its `tgid` also has its `process_birth`. */
	READ_WHOLE_TASKS = READ_THREAD_NAMES | READ_TIDS | READ_COMMANDS | READ_COMMAND_LINES |
			   READ_CPUS | READ_STATES | READ_WAKERS,
	/*
	 * Fills the tally's moments, in the order of time, with each sample and wait. They add up
	 * to the counts exactly; what has no time of its own is there as `coarse` moments.
	 */
	READ_TIMES = 1 << 15,
	READ_DETAILS = READ_WHOLE_TASKS | READ_TIMES,
	/*
	 * Quickest, and a long run is read from its summary. Every offset is FOLDED_OFFSET. Of a
	 * stack there is only the innermost source file, and whether native code lies between that
	 * and the leaf. Not with READ_FOLDED, READ_STACKS or READ_LOCKS.
	 */
	READ_BY_IMAGE = 1 << 16,
	READ_EVERYTHING =
		READ_COUNTS | READ_SYMBOLS | READ_STACKS | READ_LOCKS | READ_PATHS | READ_DETAILS,
};

struct session_slice {
	uint32_t run;         /* in the tally */
	uint64_t first, last; /* the sequence numbers that it covers */
	int64_t start, end;
	bool timed; /* to the millisecond */
};

/* Where a reader of a growing session has got to in its symbols. All zeroes is the beginning. */
struct symbol_mark {
	char first_run[sizeof((struct run){ 0 }.uuid)]; /* tells one session from another */
	int64_t id, image, start;                       /* of the newest symbol */
};

struct session_query {
	uint32_t parts;
	/*
	 * Counts are cut exactly at these where the slice has times, and a wait gives the part that
	 * lies inside. A slice without times is read whole if it overlaps the range, as are the
	 * losses, locks and paths of any slice.
	 */
	struct session_time since, until;
	struct session_timeline *timeline; /* optional; needs READ_COUNTS, but not READ_TIMES */
	/*
	 * Optional: symbols up to the mark may be left out, and the mark moves past all of them.
	 * One from another session leaves out nothing.
	 */
	struct symbol_mark *symbol_mark;
	/* Optional: called before each slice in the range, which is skipped if it says no. */
	bool (*want_slice)(void *context, const struct tally *tally,
			   const struct session_slice *slice);
	/*
	 * Optional: called after each slice, oldest first. It may take the locks and paths out of
	 * the tally, in order to see each slice's alone.
	 */
	bool (*after_slice)(void *context, struct tally *tally, const struct session_slice *slice,
			    struct error *err);
	void *context;
};

/*
 * Adds the sessions to `tally`, whose `start` and `end` become the time really covered. Runs and
 * losses are always read. A slice that is in several of the files is counted once.
 *
 * The tally's `timed` and `step` say how fine the times of the data really were. A run without
 * RUN_PROPERTY_THREADS, such as any of format 1, has no names, births or states in its tasks.
 *
 * A slice that fails its checksum is left out, and every run gets a warning that says how much is
 * missing. A run's `covered_ns` and its sums (enum run_sum) describe the slices that were read.
 *
 * Every number that refers to an image, task, frame, run, event or lock type is in range, and the
 * bounds in lib/store/limits.h hold.
 */
bool session_read(const char *const *paths, size_t path_count, const struct session_query *query,
		  struct tally *tally, struct error *err);
/* Adds only the session's runs, with their sums as they were stored. */
bool session_read_runs(const char *path, struct tally *tally, struct error *err);
/*
 * Whether the session has none of these parts: counts, locks or paths. One that cannot be read may
 * have some, so that it is not thrown away.
 */
bool session_lacks(const char *path, uint32_t parts);
/*
 * How many samples of the session's newest `runs` runs its size limit has dropped. `taken` is what
 * each once had, oldest first, since a run that loses all is forgotten.
 */
uint64_t session_dropped_samples(const char *path, const uint64_t *taken, size_t runs);
