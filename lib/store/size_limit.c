/*
 * The main file may fill three quarters of the limit. The rest is for the log, which holds the
 * largest transaction and, while a reader keeps a snapshot open, everything written since. Once the
 * main file is full it is cut back a little further, so that most appends have nothing to do.
 */
#include "lib/store/size_limit.h"

#include <sys/param.h>

#include "lib/base/clock.h"
#include "lib/store/coarsen.h"
#include "lib/store/schema.h"
#include "lib/store/session_file.h"
#include "lib/store/sweep.h"
#include "lib/store/totals.h"

#define LARGEST_SHARE 0.125

enum {
	USUAL_LOG_BYTES = 2 << 20,
	LARGEST_CUT = 2 << 20,
	MOST_HASTE = 64,
	HASTE_FACTOR = 4,
};

void size_limit_configure(struct size_limit *limit, struct database *db, uint64_t most)
{
	*limit = (struct size_limit){ .bytes = most, .generation = limit->generation };
	const int bytes =
		(int)(limit->bytes ? MIN(limit->bytes / 16, USUAL_LOG_BYTES) : USUAL_LOG_BYTES);

	database_script(db, "PRAGMA wal_autocheckpoint = %d; PRAGMA journal_size_limit = %d",
			bytes / SESSION_PAGE_SIZE + 1, bytes + bytes / 2);
}

static uint64_t used_bytes(struct database *db)
{
	return (uint64_t)(SQL_INTEGER(db, "PRAGMA page_count") -
			  SQL_INTEGER(db, "PRAGMA freelist_count")) *
	       SESSION_PAGE_SIZE;
}

static void leave_notice(struct database *db, const char *topic, const char *text)
{
	SQL_RUN(db, "REPLACE INTO notice VALUES (?, ?)", SQL_TEXT(topic), SQL_TEXT(text));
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

	leave_notice(db, "size", text);
}

static void note_haste(struct database *db)
{
	if (!SQL_INTEGER(db, "SELECT 1 FROM notice WHERE topic = 'size'"))
		leave_notice(
			db, "size",
			"the session reached its size limit, so older data was merged into coarser "
			"steps early, with no samples lost; pcontrol --max-size raises the limit");
}

/* Drops about that share of the data. False if only the newest slice is left. */
static bool drop_oldest(struct size_limit *limit, struct database *db, struct codec *codec,
			double share)
{
	AUTO_VECTOR slice_row_list slices = { 0 };
	double all = 0, dropped = 0;
	size_t count = 0;

	totals_settle(db, codec);
	slice_rows_list(db, &slices);
	VECTOR_EACH(slice, &slices)
		all += (double)slice->entries + 1;
	while (count + 1 < slices.count && dropped < share * all)
		dropped += (double)slices.items[count++].entries + 1;
	if (!count)
		return false;
	totals_subtract(db, codec, slices.items, count);
	for (size_t i = 0; i < count; i++)
		slice_rows_delete(db, slices.items[i].id);
	note_drop(db, slices.items[count - 1].end);
	limit->turnover += dropped / all;
	return true;
}

/* Finding unused symbols means reading every slice, so it waits until enough of them may have
 * fallen idle. */
static void sweep(struct size_limit *limit, struct database *db, struct codec *codec, int64_t run)
{
	sweep_runs(db, run);
	limit->generation += sweep_images(db);
	if (limit->turnover * (double)sweep_symbol_bytes(db) < (double)limit->bytes / 32)
		return;
	limit->generation += sweep_symbols(db, codec);
	limit->turnover = 0;
}

/* Each step is a transaction of its own, which keeps the log short. */
static bool shrink(struct size_limit *limit, struct database *db, struct codec *codec,
		   uint64_t goal, int64_t run, struct error *err)
{
	int64_t haste = 1;

	for (bool possible = true; possible;) {
		const uint64_t used = used_bytes(db);

		if (used <= goal)
			break;
		SQL_RUN(db, "BEGIN IMMEDIATE");
		if (haste > MOST_HASTE) {
			possible = drop_oldest(limit, db, codec,
					       MIN(1 - (double)goal / (double)used, LARGEST_SHARE));
			sweep(limit, db, codec, run);
		} else if (!coarsen(db, codec, haste)) {
			haste *= HASTE_FACTOR;
		} else if (haste > 1) {
			note_haste(db);
		}
		if (!database_end(db, err))
			return false;
	}
	return database_end(db, err);
}

bool size_limit_enforce(struct size_limit *limit, struct database *db, struct codec *codec,
			int64_t run, struct error *err)
{
	const uint64_t most = limit->bytes, full = most - most / 4;

	if (!most || session_file_size(db) <= full)
		return true;
	if (used_bytes(db) > full &&
	    !shrink(limit, db, codec, full - MIN(full / 16, LARGEST_CUT), run, err))
		return false;
	/* Free pages are used again, so the file is cut only when it has outgrown its share. */
	if ((uint64_t)SQL_INTEGER(db, "PRAGMA page_count") * SESSION_PAGE_SIZE > full + most / 32)
		database_script(db, "PRAGMA incremental_vacuum");
	if (!database_end(db, err))
		return false;
	if (session_file_size(db) <= most - most / 16 || session_file_empty_log(db) ||
	    session_file_size(db) <= most)
		return true;
	return fail(err,
		    "the session %s is at its size limit, and a program that is reading it keeps "
		    "it from "
		    "shrinking; close that program",
		    db->path);
}
