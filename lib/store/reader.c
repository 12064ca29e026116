/*
 * All files are opened first, each as one snapshot, and their slices listed. Copies of a run share
 * its UUID, and merging only ever joins whole slices, so two sequence ranges are either apart or
 * one inside the other. The widest are kept, and then read in the order of time.
 */
#include "lib/store/reader.h"

#include <sys/param.h>
#include <sys/resource.h>

#include "lib/store/annex.h"

enum {
	FILES_WITHIN_ANY_LIMIT = 128
};

struct listed_slice {
	struct session_slice slice;
	int64_t id;
	size_t file;
};

struct known_run {
	char key[sizeof((struct run){ 0 }.uuid)];
	uint32_t number; /* in the tally */
};

struct stored_run {
	int64_t key; /* its id in one file */
	uint32_t number;
};

/* How far the slices that stem from one collected run have been read. */
struct source {
	const char *key; /* its UUID */
	int64_t end;
	uint32_t run; /* that reached so far */
};

struct reading {
	const struct session_query *query;
	struct tally *tally;
	struct codec codec;
	VECTOR(struct slice_loader) files;
	VECTOR(struct listed_slice) slices;
	struct table runs, sources;
	int64_t start; /* of the earliest run or slice */
};

static void reading_free(struct reading *reading)
{
	VECTOR_EACH(file, &reading->files) {
		database_close(file->db);
		slice_loader_free(file);
	}
	VECTOR_FREE(&reading->files);
	VECTOR_FREE(&reading->slices);
	table_free(&reading->runs);
	table_free(&reading->sources);
	codec_free(&reading->codec);
}

static bool is_later_copy(const struct run *run, const struct run *known)
{
	if (run->events.count != known->events.count)
		return run->events.count > known->events.count;
	return !known->clean && (run->clean || run->live || run->ended > known->ended);
}

/* Takes over the run and returns its number in the tally. */
static uint32_t adopt_run(struct reading *reading, struct run *run)
{
	struct tally *tally = reading->tally;
	bool added;
	struct known_run *known = table_upsert(&reading->runs, run->uuid, &added);

	reading->start = MIN(reading->start, run->started);
	if (added) {
		known->number = (uint32_t)tally->runs.count;
		VECTOR_PUSH(&tally->runs, *run);
	} else if (is_later_copy(run, &tally->runs.items[known->number])) {
		run_free(&tally->runs.items[known->number]);
		tally->runs.items[known->number] = *run;
	} else {
		run_free(run);
	}
	return known->number;
}

static void list_runs(struct reading *reading, struct database *db, int64_t live_run,
		      struct table *stored)
{
	SQL_EACH(row, db, "SELECT id FROM run ORDER BY id") {
		const int64_t id = row_integer(&row);
		struct run run = { 0 };

		/* A notice is said of each run, so that it shows whichever a report selects. */
		SQL_EACH(notice, db, "SELECT text FROM notice")
			run_add_warning(&run, row_text(&notice));
		run_rows_get(db, id, &run);
		run.live = id == live_run && !run.clean;
		if (db->failed)
			run_free(&run);
		else
			((struct stored_run *)table_upsert(stored, &id, NULL))->number =
				adopt_run(reading, &run);
	}
}

/* Takes over the snapshot's database. */
static bool list_file(struct reading *reading, struct snapshot snapshot, struct error *err)
{
	AUTO(table_free) struct table runs = TABLE_OF(struct stored_run);
	AUTO_VECTOR slice_row_list rows = { 0 };
	struct database *db = snapshot.db;

	VECTOR_PUSH(&reading->files,
		    slice_loader_start(db, &reading->codec, reading->tally, reading->query->parts));
	list_runs(reading, db, snapshot.live_run, &runs);
	slice_rows_list(db, &rows);
	VECTOR_EACH(row, &rows) {
		const struct stored_run *run = table_find(&runs, &row->run);

		if (!run) {
			database_damaged(db, "a slice has no run");
			break;
		}
		const struct session_slice slice = { run->number, (uint64_t)row->first,
						     (uint64_t)row->last, row->start, row->end };

		VECTOR_PUSH(&reading->slices,
			    (struct listed_slice){ slice, row->id, reading->files.count - 1 });
		reading->start = MIN(reading->start, row->start);
	}
	return !db->failed || database_end(db, err);
}

static bool list_session(struct reading *reading, const char *path, struct error *err)
{
	struct snapshot session, annex;

	if (annex_read_both(path, &session, &annex, err) && list_file(reading, session, err))
		return !annex.db || list_file(reading, annex, err);
	database_close(annex.db);
	return false;
}

/* While the marked symbol is there, SQLite gives every new one a higher id. */
static void resume_symbols(struct reading *reading, struct symbol_mark *mark)
{
	struct slice_loader *file = reading->files.items;
	const struct symbol_mark before = *mark;

	*mark = (struct symbol_mark){ 0 };
	if (reading->files.count != 1 || !reading->tally->runs.count)
		return;
	memcpy(mark->first_run, reading->tally->runs.items->uuid, sizeof mark->first_run);
	if (!strcmp(before.first_run, mark->first_run) &&
	    SQL_INTEGER(file->db, "SELECT 1 FROM symbol WHERE id = ? AND image = ? AND start = ?",
			SQL_INT(before.id), SQL_INT(before.image), SQL_INT(before.start)))
		file->symbols_after = before.id;
	SQL_EACH(row, file->db, "SELECT id, image, start FROM symbol ORDER BY id DESC LIMIT 1") {
		mark->id = row_integer(&row);
		mark->image = row_integer(&row);
		mark->start = row_integer(&row);
	}
}

static bool load_all_images(struct reading *reading, struct error *err)
{
	VECTOR_EACH(file, &reading->files) {
		SQL_EACH(row, file->db, "SELECT id FROM image")
			slice_loader_image(file, row_integer(&row));
		if (file->db->failed)
			return database_end(file->db, err);
	}
	return true;
}

static int compare_widest_first(const void *left, const void *right)
{
	const struct session_slice *a = left, *b = right;

	if (a->run != b->run)
		return COMPARE(a->run, b->run);
	return a->first != b->first ? COMPARE(a->first, b->first) : COMPARE(b->last, a->last);
}

static int compare_oldest_first(const void *left, const void *right)
{
	const struct session_slice *a = left, *b = right;

	return a->start != b->start ? COMPARE(a->start, b->start) : compare_widest_first(a, b);
}

static bool remove_superseded(struct reading *reading, struct error *err)
{
	size_t kept = 0;

	VECTOR_SORT(&reading->slices, compare_widest_first);
	VECTOR_EACH(listed, &reading->slices) {
		const struct session_slice *before =
			kept ? &reading->slices.items[kept - 1].slice : NULL;

		if (!before || before->run != listed->slice.run ||
		    before->last < listed->slice.first)
			reading->slices.items[kept++] = *listed;
		else if (before->last < listed->slice.last)
			return fail(err,
				    "a slice of %s partly overlaps another of the same run, so "
				    "they cannot be added up; name only one copy of the session",
				    reading->files.items[listed->file].db->path);
	}
	reading->slices.count = kept;
	return true;
}

static void warn_of_repeat(struct run *run)
{
	AUTO_FREE char *text = xasprintf(
		"samples of %s are counted twice: a session from pcfleet pull covers the same "
		"time as another that is named; leave one out, or select times that they do not "
		"share",
		run->host);

	run_add_warning(run, text);
}

/* A pulled run has steps of its own, so its slices cannot supersede those that they came from. */
static void check_for_repeat(struct reading *reading, const struct session_slice *slice)
{
	struct run *runs = reading->tally->runs.items;
	const char *key = pool_intern(&reading->tally->strings,
				      run_property(&runs[slice->run], RUN_PROPERTY_SOURCE)
					      ?: runs[slice->run].uuid);
	struct source *source = table_upsert(&reading->sources, (const void *)&key, NULL);

	if (slice->start < source->end && slice->run != source->run) {
		warn_of_repeat(&runs[slice->run]);
		warn_of_repeat(&runs[source->run]);
	}
	if (slice->end > source->end)
		*source = (struct source){ key, slice->end, slice->run };
}

int64_t session_time_resolve(struct session_time time, int64_t session_start, int64_t unset)
{
	int64_t sum;

	if (time.kind != TIME_FROM_START)
		return time.kind == TIME_UNSET ? unset : time.nanoseconds;
	return __builtin_add_overflow(session_start, time.nanoseconds, &sum) ? INT64_MAX : sum;
}

static bool read_slices(struct reading *reading, struct error *err)
{
	const struct session_query *query = reading->query;
	const int64_t since = session_time_resolve(query->since, reading->start, INT64_MIN);
	const int64_t until = session_time_resolve(query->until, reading->start, INT64_MAX);
	struct tally *tally = reading->tally;
	bool any = tally->start || tally->end;

	VECTOR_SORT(&reading->slices, compare_oldest_first);
	VECTOR_EACH(listed, &reading->slices) {
		const struct session_slice *slice = &listed->slice;
		struct slice_loader *file = &reading->files.items[listed->file];

		if (slice->start >= until || (slice->end <= since && slice->start < since) ||
		    (query->want_slice && !query->want_slice(query->context, tally, slice)))
			continue;
		check_for_repeat(reading, slice);
		slice_loader_add(file, listed->id, slice->run);
		if (file->db->failed)
			return database_end(file->db, err);
		tally->start = any ? MIN(tally->start, slice->start) : slice->start;
		tally->end = MAX(tally->end, slice->end);
		any = true;
		if (query->after_slice && !query->after_slice(query->context, tally, slice, err))
			return false;
	}
	return true;
}

static void allow_many_files(void)
{
	struct rlimit limit;

	if (getrlimit(RLIMIT_NOFILE, &limit))
		return;
	limit.rlim_cur = limit.rlim_max;
	setrlimit(RLIMIT_NOFILE, &limit);
}

bool session_read(const char *const *paths, size_t path_count, const struct session_query *query,
		  struct tally *tally, struct error *err)
{
	AUTO(reading_free)
	struct reading reading = {
		.query = query,
		.tally = tally,
		.runs = TABLE_OF(struct known_run),
		.sources = TABLE_OF(struct source),
		.start = SESSION_LATEST_TIME,
	};

	if (path_count > FILES_WITHIN_ANY_LIMIT)
		allow_many_files();
	for (size_t i = 0; i < path_count; i++)
		if (!list_session(&reading, paths[i], err))
			return false;
	if (query->symbol_mark)
		resume_symbols(&reading, query->symbol_mark);
	/* One file may name what another has hit, and folding cannot be undone. */
	const bool all_images = query->parts & READ_ALL_IMAGES ||
				(query->parts & READ_FOLDED && reading.files.count > 1);

	return (!all_images || load_all_images(&reading, err)) &&
	       remove_superseded(&reading, err) && read_slices(&reading, err);
}
