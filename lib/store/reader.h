/* Reading a session, live or closed. The file is not trusted, and is closed again on return. */
#pragma once

#include "lib/store/tally.h"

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
};

struct session_slice {
	uint32_t run;         /* in the tally */
	uint64_t first, last; /* the sequence numbers that it covers */
	int64_t start, end;
};

/* Where a reader of a growing session has got to in its symbols. All zeroes is the beginning. */
struct symbol_mark {
	char first_run[sizeof((struct run){ 0 }.uuid)]; /* tells one session from another */
	int64_t id, image, start;                       /* of the newest symbol */
};

struct session_query {
	uint32_t parts;
	struct session_time since, until; /* slices that overlap the range are read whole */
	/*
	 * Optional: symbols up to the mark may be left out, and the mark moves past all of them.
	 * One from another session leaves out nothing.
	 */
	struct symbol_mark *symbol_mark;
	/* Optional: called before each slice in the range, which is skipped if it says no. */
	bool (*want_slice)(void *context, const struct tally *tally,
			   const struct session_slice *slice);
	/*
	 * Optional: called after each slice, oldest first. It may clear the tally's counts, losses,
	 * locks and paths in order to see each slice alone.
	 */
	bool (*after_slice)(void *context, struct tally *tally, const struct session_slice *slice,
			    struct error *err);
	void *context;
};

/*
 * Adds the sessions to `tally`, whose `start` and `end` become the time really covered. Runs and
 * losses are always read. A slice that is in several of the files is counted once.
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
/* How many samples of the session's newest run its size limit has dropped. */
uint64_t session_dropped_samples(const char *path);
