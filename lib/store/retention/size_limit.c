/*
 * The main file may fill three quarters of the limit. The rest is for the log, which holds the
 * largest transaction and, while a reader keeps a snapshot open, everything written since. Once the
 * main file is full it is cut back a little further, so that most appends have nothing to do.
 *
 * New samples wait while room is made, so each call does a bounded amount of work and leaves the
 * rest to the next. It does more only to keep a session that is well past its share from growing.
 */
#include "lib/store/retention/size_limit.h"

#include <sys/param.h>

#include "lib/base/clock.h"
#include "lib/store/file/schema.h"
#include "lib/store/file/session_file.h"
#include "lib/store/retention/coarsen.h"
#include "lib/store/rows/totals.h"

#define LARGEST_SHARE 0.125

enum {
	USUAL_LOG_BYTES = 2 << 20,
	LARGEST_CUT = 2 << 20,
	MOST_SPEEDUP = 64,
	SPEEDUP_FACTOR = 4,
	DROPPED_PER_STEP = 1 << 17, /* the most entries that one step drops */
	WORK_PER_DROPPED = 8,       /* dropping an entry costs as much as merging this many */
	PAGES_FREED_PER_CALL = 1 << 12,
};

static uint64_t used_bytes(struct database *db)
{
	return (uint64_t)(SQL_INTEGER(db, "PRAGMA page_count") -
			  SQL_INTEGER(db, "PRAGMA freelist_count")) *
	       SESSION_PAGE_SIZE;
}

void size_limit_configure(struct size_limit *limit, struct database *db,
			  const struct session_options *options)
{
	const uint64_t most = options->max_size;
	const int bytes = (int)(most ? MIN(most / 16, USUAL_LOG_BYTES) : USUAL_LOG_BYTES);

	size_limit_free(limit);
	*limit = (struct size_limit){ .bytes = most,
				      .keep_steps = options->keep_steps,
				      .generation = limit->generation,
				      .used_before = most ? used_bytes(db) : 0 };
	database_script(db, "PRAGMA wal_autocheckpoint = %d; PRAGMA journal_size_limit = %d",
			bytes / SESSION_PAGE_SIZE + 1, bytes + bytes / 2);
}

void size_limit_free(struct size_limit *limit)
{
	symbol_sweep_free(&limit->sweep);
}

static void note_drop(struct database *db, int64_t until)
{
	const time_t seconds = until / SECOND;
	struct tm parts;
	char when[32] = "";

	if (gmtime_r(&seconds, &parts))
		strftime(when, sizeof when, "%Y-%m-%dT%H:%M:%SZ", &parts);
	AUTO_FREE char *text =
		xasprintf("the session reached its size limit, so data from before %s was dropped; "
			  "pcontrol --max-size raises the limit",
			  when);

	notice_put(db, "size", text);
}

static void note_early_merging(struct database *db)
{
	if (!SQL_INTEGER(db, "SELECT 1 FROM notice WHERE topic = 'size'"))
		notice_put(
			db, "size",
			"the session reached its size limit, so older data was merged into coarser "
			"steps early, with no samples lost; pcontrol --max-size raises the limit");
}

/* An entry of the details takes about half the space of a count. */
static double weight_of(const struct slice_row *slice)
{
	return (double)slice->entries + (double)slice->details / 2 + 1;
}

/* Drops about that share of the data, and returns the work done: none if one slice is left. */
static int64_t drop_oldest(struct size_limit *limit, struct database *db, struct codec *codec,
			   double share)
{
	AUTO_VECTOR slice_row_list slices = { 0 };
	double all = 0, dropped = 0;
	size_t count = 0;

	totals_update(db, codec);
	slice_rows_list(db, &slices);
	VECTOR_EACH(slice, &slices)
		all += weight_of(slice);
	while (count + 1 < slices.count && dropped < MIN(share * all, DROPPED_PER_STEP))
		dropped += weight_of(&slices.items[count++]);
	if (!count)
		return 0;
	totals_subtract(db, codec, slices.items, count);
	for (const struct slice_row *slice = slices.items; slice < slices.items + count; slice++) {
		SQL_RUN(db,
			"INSERT INTO property VALUES (?, '" RUN_PROPERTY_DROPPED "', ?)"
			" ON CONFLICT (run, key) DO UPDATE SET value = value + excluded.value",
			SQL_INT(slice->run), SQL_INT(slice->samples));
		slice_rows_delete(db, slice->id);
	}
	note_drop(db, slices.items[count - 1].end);
	limit->turnover += dropped / all;
	return (int64_t)dropped * WORK_PER_DROPPED;
}

/*
 * Deletes what only dropped slices used. Finding unused symbols means reading every slice, so that
 * is put off until enough data has been dropped for them to fill about 1/32 of the limit.
 */
static void sweep(struct size_limit *limit, struct database *db, struct codec *codec, int64_t run)
{
	sweep_runs(db, run);
	sweep_tasks(db);
	limit->generation += sweep_images(db);
	if (!limit->sweep.used &&
	    limit->turnover * (double)sweep_symbol_bytes(db) >= (double)limit->bytes / 32) {
		symbol_sweep_begin(&limit->sweep, db);
		limit->turnover = 0;
	}
	if (limit->sweep.used)
		limit->generation += symbol_sweep_step(&limit->sweep, db, codec);
}

static bool end_step(struct size_limit *limit, struct database *db, struct error *err)
{
	if (database_end(db, err))
		return true;
	symbol_sweep_free(&limit->sweep);
	return false;
}

static bool continue_sweep(struct size_limit *limit, struct database *db, struct codec *codec,
			   struct error *err)
{
	SQL_RUN(db, "BEGIN IMMEDIATE");
	limit->generation += symbol_sweep_step(&limit->sweep, db, codec);
	return end_step(limit, db, err);
}

static uint64_t main_share(const struct size_limit *limit)
{
	return limit->bytes - limit->bytes / 4;
}

/* What the main file may reach while room is being made. */
static uint64_t tolerated(const struct size_limit *limit)
{
	return main_share(limit) + limit->bytes / 32;
}

/* Each step is a transaction of its own, which keeps the log short. */
static bool shrink(struct size_limit *limit, struct database *db, struct codec *codec, int64_t run,
		   struct error *err)
{
	const uint64_t goal = main_share(limit) - MIN(main_share(limit) / 16, LARGEST_CUT);
	const uint64_t ceiling = MAX(tolerated(limit), limit->used_before);

	for (int64_t speedup = 1, work = 0, step;; work += step) {
		const uint64_t used = used_bytes(db);

		limit->shrinking &= used > goal;
		if (!limit->shrinking || (work >= COARSEN_WORK && used <= ceiling))
			return true;
		SQL_RUN(db, "BEGIN IMMEDIATE");
		if (speedup > MOST_SPEEDUP) {
			step = drop_oldest(limit, db, codec,
					   MIN(1 - (double)goal / (double)used, LARGEST_SHARE));
			sweep(limit, db, codec, run);
			limit->shrinking = step;
		} else {
			step = coarsen(db, codec, speedup);
			if (!step) {
				speedup *= SPEEDUP_FACTOR;
			} else {
				sweep_tasks(db);
				if (speedup > 1 || limit->keep_steps)
					note_early_merging(db);
			}
		}
		if (!end_step(limit, db, err))
			return false;
	}
}

bool size_limit_enforce(struct size_limit *limit, struct database *db, struct codec *codec,
			int64_t run, struct error *err)
{
	if (!limit->bytes)
		return true;
	limit->shrinking |= used_bytes(db) > main_share(limit);
	if (limit->shrinking ? !shrink(limit, db, codec, run, err)
			     : limit->sweep.used && !continue_sweep(limit, db, codec, err))
		return false;
	limit->used_before = used_bytes(db);
	/* Free pages are used again, so the file is cut only when it has outgrown its share. */
	if ((uint64_t)SQL_INTEGER(db, "PRAGMA page_count") * SESSION_PAGE_SIZE > tolerated(limit))
		database_script(db, "PRAGMA incremental_vacuum(%d)", PAGES_FREED_PER_CALL);
	return database_end(db, err) && size_limit_check_log(limit, db, err);
}

bool size_limit_check_log(const struct size_limit *limit, struct database *db, struct error *err)
{
	const uint64_t most = limit->bytes;

	/*
	 * If the limit has been lowered, the session can be above it even with a short log. No
	 * reader is to blame for that, so it is not an error.
	 */
	if (!most || session_file_size(db) <= most - most / 16 || session_file_empty_log(db) ||
	    session_file_size(db) <= MAX(most, limit->used_before + most / 8))
		return true;
	return fail(err,
		    "the session %s is at its size limit, and a program that is reading it keeps "
		    "it from shrinking; close that program",
		    db->path);
}
