/*
 * Reading takes three steps. Every file is opened, each as one snapshot, and its runs and slices
 * are listed. Slices that repeat others are struck from the list. The rest are then unpacked into
 * the tally in the order of time, but for those whose run's summary can stand in for them.
 */
#include "lib/store/reader.h"

#include <sys/param.h>

#include "lib/base/clock.h"
#include "lib/base/resource_limit.h"
#include "lib/base/sort.h"
#include "lib/store/rows/summary.h"
#include "lib/store/session/annex.h"
#include "lib/store/session/duplicates.h"

enum {
	FILES_WITHIN_ANY_LIMIT = 128
};

struct known_run {
	char key[sizeof((struct run){ 0 }.uuid)];
	uint32_t number; /* in the tally */
};

struct stored_run {
	int64_t key; /* its id in one file */
	uint32_t number;
};

/* What the slices that were read of one run add up to. */
struct run_part {
	uint64_t sequences; /* how many sequence numbers they cover */
	uint64_t newest;    /* the run's last sequence number, whether or not it was read */
	int64_t sums[RUN_SUMS];
};

/* The settled slices of one run in one file. If all are wanted, its summary may be read instead. */
struct settled {
	struct settled_key {
		int64_t run;
		uint64_t file;
	} key;
	size_t count;
	uint64_t samples;
	VECTOR(const struct listed_slice *) wanted;
};

struct reading {
	const struct session_query *query;
	struct tally *tally;
	struct codec codec;
	VECTOR(struct slice_loader) files;
	slice_list slices;
	struct table runs, settled;
	struct run_part *parts; /* by the run's number in the tally */
	int64_t start;          /* of the earliest run or slice */
	int64_t since, until;
	bool any_read, any_coarse;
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
	TABLE_EACH(struct settled, settled, &reading->settled)
		VECTOR_FREE(&settled->wanted);
	table_free(&reading->settled);
	free(reading->parts);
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

static void list_runs(struct reading *reading, const struct snapshot *snapshot,
		      struct table *stored)
{
	struct database *db = snapshot->db;

	SQL_EACH(row, db, "SELECT id FROM run ORDER BY id") {
		const int64_t id = row_integer(&row);
		struct run run = { 0 };

		/* A notice is said of each run, so that it shows whichever a report selects. */
		SQL_EACH(notice, db, "SELECT text FROM notice")
			run_add_warning(&run, row_text(&notice));
		run_rows_get(db, id, &run);
		run.live = (id == snapshot->live_runs[0] || id == snapshot->live_runs[1]) &&
			   !run.clean;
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
		    slice_loader_start(db, &reading->codec, reading->tally,
				       reading->query->parts |
					       (reading->query->timeline ? READ_TIMES : 0)));
	list_runs(reading, &snapshot, &runs);
	slice_rows_list(db, &rows);
	VECTOR_EACH(row, &rows) {
		const struct stored_run *run = table_find(&runs, &row->run);

		if (!run) {
			database_damaged(db, "a slice has no run");
			break;
		}
		const struct session_slice slice = { run->number,
						     (uint64_t)row->first,
						     (uint64_t)row->last,
						     row->start,
						     row->end,
						     row->timed };

		VECTOR_PUSH(
			&reading->slices,
			(struct listed_slice){ slice, *row, reading->files.count - 1, db->path });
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

/*
 * Skips the symbols that an earlier reading had. That is safe as long as the marked symbol still
 * exists, because SQLite then gives every new symbol a higher id.
 */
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

/* Without a range of time, nearly every image will be needed. */
static bool read_ahead(struct reading *reading, struct error *err)
{
	if (reading->query->since.kind != TIME_UNSET || reading->query->until.kind != TIME_UNSET)
		return true;
	VECTOR_EACH(file, &reading->files) {
		slice_loader_read_ahead(file);
		if (file->db->failed)
			return database_end(file->db, err);
	}
	return true;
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

int64_t session_time_resolve(struct session_time time, int64_t session_start, int64_t unset)
{
	int64_t sum;

	if (time.kind != TIME_FROM_START)
		return time.kind == TIME_UNSET ? unset : time.nanoseconds;
	return __builtin_add_overflow(session_start, time.nanoseconds, &sum) ? INT64_MAX : sum;
}

static void add_to_part(struct reading *reading, const struct listed_slice *listed)
{
	const struct session_slice *slice = &listed->slice;
	struct run *run = &reading->tally->runs.items[slice->run];
	struct run_part *part = &reading->parts[slice->run];

	part->sequences += slice->last - slice->first + 1;
	for (size_t i = 0; i < RUN_SUMS; i++)
		part->sums[i] = session_clamp_time(part->sums[i] + listed->row.sums[i]);
	run->covered_ns = session_clamp_time(run->covered_ns + listed->row.recorded);
}

/*
 * Whether all of the run was read. pcfleet pull numbers its slices from 1 even if it took only part
 * of a run, so for a pulled run the times are compared too.
 */
static bool is_whole(const struct run *run, const struct run_part *part)
{
	return part->sequences == part->newest &&
	       (!run_property(run, RUN_PROPERTY_SOURCE) ||
		run->covered_ns >= run_get_sum(run, RUN_SUM_LOCK_NS));
}

static void cut_sums_to_parts(struct reading *reading)
{
	VECTOR_EACH(run, &reading->tally->runs) {
		const struct run_part *part = &reading->parts[run - reading->tally->runs.items];

		if (!part->sequences || is_whole(run, part))
			continue;
		for (enum run_sum sum = 0; sum < RUN_SUMS; sum++)
			if (part->sums[sum] < run_get_sum(run, sum))
				run_set_sum(run, sum, part->sums[sum]);
	}
}

/* Each run gets the warning, so that it shows whichever of them a report selects. */
static void warn_of_damage(struct reading *reading)
{
	VECTOR_EACH(file, &reading->files) {
		if (!file->damage.slices && !file->damage.undivided)
			continue;
		AUTO_FREE char *text = damage_describe(&file->damage, file->db->path);

		VECTOR_EACH(run, &reading->tally->runs)
			run_add_warning(run, text);
	}
}

static bool overlaps(const struct reading *reading, int64_t start, int64_t end)
{
	return start < reading->until && (end > reading->since || start >= reading->since);
}

static void note_time_covered(struct reading *reading, const struct listed_slice *listed)
{
	const struct slice_row *row = &listed->row;
	struct tally *tally = reading->tally;
	const int64_t start = row->timed ? MAX(row->start, reading->since) : row->start;

	tally->start = reading->any_read ? MIN(tally->start, start) : start;
	tally->end = MAX(tally->end, row->timed ? MIN(row->end, reading->until) : row->end);
	reading->any_read = true;
	add_to_part(reading, listed);
}

static bool is_cut(const struct reading *reading, const struct slice_row *row)
{
	return row->timed && (row->earliest < reading->since || row->latest > reading->until);
}

static void note_step(struct reading *reading, const struct slice_row *row, bool timed)
{
	reading->any_coarse |= !timed;
	reading->tally->step =
		MAX(reading->tally->step, timed ? MILLISECOND : row->end - row->start);
}

static bool read_slice(struct reading *reading, const struct listed_slice *listed,
		       struct error *err)
{
	const struct session_query *query = reading->query;
	const struct slice_row *row = &listed->row;
	struct slice_loader *file = &reading->files.items[listed->file];
	struct tally *tally = reading->tally;
	const size_t moments = tally->moments.count;
	const uint64_t undivided = file->damage.undivided;

	file->filter.since = reading->since;
	file->filter.until = reading->until;
	file->filter.cut = is_cut(reading, row);
	/* Only a wait or a late sample of this slice reaches into the range. */
	file->filter.only_counts = !overlaps(reading, row->start, row->end);
	if (!slice_loader_add(file, row, listed->slice.run))
		return true;
	if (file->db->failed)
		return database_end(file->db, err);
	note_step(reading, row, row->timed && file->damage.undivided == undivided);
	if (!file->filter.only_counts)
		note_time_covered(reading, listed);
	if (query->timeline && !session_timeline_add(query->timeline, tally, moments))
		return fail(err, "the timeline would have too many steps; choose a longer step, or "
				 "select less time with since: and until:");
	if (!(query->parts & READ_TIMES))
		tally->moments.count = moments;
	return !query->after_slice ||
	       query->after_slice(query->context, tally, &listed->slice, err);
}

static struct settled_key settled_key_of(const struct listed_slice *listed)
{
	return (struct settled_key){ listed->row.run, listed->file };
}

/* This comes before any slice is struck from the list, since a summary holds those too. */
static void count_settled(struct reading *reading)
{
	const struct session_query *query = reading->query;

	if (query->parts != SUMMARY_PARTS || query->timeline || query->after_slice)
		return;
	VECTOR_EACH(listed, &reading->slices) {
		if (!listed->row.in_totals)
			continue;
		const struct settled_key key = settled_key_of(listed);
		struct settled *settled = table_upsert(&reading->settled, &key, NULL);

		settled->count++;
		settled->samples += listed->row.samples;
	}
}

/* Whether the slice has been left to read_settled. */
static bool put_off(struct reading *reading, const struct listed_slice *listed)
{
	const struct settled_key key = settled_key_of(listed);
	struct settled *settled = table_find(&reading->settled, &key);

	if (!settled || !listed->row.in_totals || is_cut(reading, &listed->row))
		return false;
	VECTOR_PUSH(&settled->wanted, listed);
	return true;
}

static bool read_settled(struct reading *reading, const struct settled *settled, struct error *err)
{
	struct slice_loader *file = &reading->files.items[settled->key.file];
	const bool summarized = settled->wanted.count == settled->count &&
				summary_load(file, settled->key.run,
					     settled->wanted.items[0]->slice.run, settled->samples);

	if (file->db->failed)
		return database_end(file->db, err);
	VECTOR_EACH(listed, &settled->wanted) {
		if (summarized) {
			note_step(reading, &(*listed)->row, (*listed)->row.timed);
			note_time_covered(reading, *listed);
		} else if (!read_slice(reading, *listed, err)) {
			return false;
		}
	}
	return true;
}

static bool read_slices(struct reading *reading, struct error *err)
{
	const struct session_query *query = reading->query;
	struct tally *tally = reading->tally;

	reading->since = session_time_resolve(query->since, reading->start, INT64_MIN);
	reading->until = session_time_resolve(query->until, reading->start, INT64_MAX);
	reading->any_read = tally->start || tally->end;
	tally->origin = reading->start;
	if (query->timeline) {
		query->timeline->step = MAX(query->timeline->step, MILLISECOND);
		query->timeline->origin = session_clamp_time(MAX(reading->since, reading->start));
		query->timeline->bins = TABLE_OF(struct timeline_bin);
	}
	VECTOR_EACH(listed, &reading->slices)
		if (overlaps(reading, listed->row.earliest, listed->row.latest) &&
		    (!query->want_slice ||
		     query->want_slice(query->context, tally, &listed->slice)) &&
		    !put_off(reading, listed) && !read_slice(reading, listed, err))
			return false;
	TABLE_EACH(const struct settled, settled, &reading->settled)
		if (!read_settled(reading, settled, err))
			return false;
	tally->timed = reading->any_read && !reading->any_coarse;
	VECTOR_SORT_BY_KEY(&tally->moments);
	cut_sums_to_parts(reading);
	warn_of_damage(reading);
	return true;
}

bool session_read(const char *const *paths, size_t path_count, const struct session_query *query,
		  struct tally *tally, struct error *err)
{
	AUTO(reading_free)
	struct reading reading = {
		.query = query,
		.tally = tally,
		.runs = TABLE_OF(struct known_run),
		.settled = TABLE_OF(struct settled),
		.start = SESSION_LATEST_TIME,
	};

	if (path_count > FILES_WITHIN_ANY_LIMIT)
		resource_limit_raise(RLIMIT_NOFILE);
	for (size_t i = 0; i < path_count; i++)
		if (!list_session(&reading, paths[i], err))
			return false;
	reading.parts = xcalloc(tally->runs.count, sizeof *reading.parts);
	VECTOR_EACH(listed, &reading.slices) {
		struct run_part *part = &reading.parts[listed->slice.run];

		part->newest = MAX(part->newest, listed->slice.last);
	}
	count_settled(&reading);
	if (query->symbol_mark)
		resume_symbols(&reading, query->symbol_mark);
	/*
	 * One session may have the symbol for an offset that another has hit. Summing by symbol
	 * cannot be undone, so the symbols of all sessions are loaded first.
	 */
	const bool all_images = query->parts & READ_ALL_IMAGES ||
				(query->parts & READ_FOLDED && reading.files.count > 1);

	return read_ahead(&reading, err) && (!all_images || load_all_images(&reading, err)) &&
	       duplicates_remove(&reading.slices, tally, err) && read_slices(&reading, err);
}
