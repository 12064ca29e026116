/*
 * Each slice is committed in a transaction of its own. The upkeep that follows it (updating the SQL
 * views, merging old slices, keeping to the size limit) takes separate transactions, so a failure
 * there loses nothing and is simply tried again after a later slice.
 */
#include "lib/store/writer.h"

#include <errno.h>
#include <sys/param.h>

#include "lib/base/clock.h"
#include "lib/base/file.h"
#include "lib/store/directory.h"
#include "lib/store/file/schema.h"
#include "lib/store/file/session_file.h"
#include "lib/store/file/side_files.h"
#include "lib/store/retention/coarsen.h"
#include "lib/store/retention/size_limit.h"
#include "lib/store/rows/totals.h"
#include "lib/store/session/annex.h"
#include "lib/store/session/draft.h"
#include "lib/store/session/upgrade.h"

/* A slice that claims to be longer has met a clock step or a suspend, unless it is a pulled sum. */
#define LONGEST_RECORDED (3600 * SECOND)

enum {
	APPENDS_PER_COARSENING = 16,
	APPENDS_PER_TOTALLING = 128,
	APPENDS_PER_TASK_SWEEP = 512,
	ENTRIES_PER_TOTALLING = 1 << 17, /* bounds the time that it takes */
	/* A new file has little to lose in a power cut, so a short recording waits for no disk. */
	APPENDS_WITHOUT_SYNC = 16,
	CACHE_KILOBYTES = 1024,
};

struct session_writer {
	struct database *db;
	struct session_options options;
	struct codec codec;
	struct size_limit limit;
	int64_t run;                   /* its id, or 0 */
	int64_t sums_stored[RUN_SUMS]; /* the part of the run's sums that slices have taken */
	struct run description;        /* a copy of that run, as it was last stored */
	bool has_details;              /* a slice of the run has them, and the run says so */
	uint64_t appends;
	int64_t untotalled; /* how many entries have been stored since the totals were updated */
	bool coarsening;    /* the last merging left some to do */
	bool excess_allowed;
};

static void writer_free(struct session_writer *writer)
{
	database_close(writer->db);
	size_limit_free(&writer->limit);
	run_free(&writer->description);
	codec_free(&writer->codec);
	free(writer);
}

static bool begin(struct session_writer *writer, struct error *err)
{
	if (!session_file_is_in_place(writer->db, err))
		return false;
	SQL_RUN(writer->db, "BEGIN IMMEDIATE");
	return true;
}

/* What has been stored is already safe, so a failure here is ignored and tried again later. */
static void make_room(struct session_writer *writer)
{
	size_limit_enforce(&writer->limit, writer->db, &writer->codec, writer->run, NULL);
}

static bool update_totals(struct session_writer *writer, struct error *err)
{
	SQL_RUN(writer->db, "BEGIN IMMEDIATE");
	totals_update(writer->db, &writer->codec);
	writer->untotalled = 0;
	return database_end(writer->db, err);
}

bool session_update_views(struct session_writer *writer, struct error *err)
{
	if (!session_file_is_in_place(writer->db, err) || !update_totals(writer, err))
		return false;
	make_room(writer);
	return true;
}

/*
 * SQLite cannot start a log while a reader has a transaction open on a closed session. The session
 * is then replaced by a copy that already has the log switched on, and the reader keeps the old
 * file.
 */
static bool replace_by_copy(struct session_writer *writer, struct error *err)
{
	AUTO_FREE char *path = xstrdup(writer->db->path);
	AUTO(draft_discard) struct draft draft;

	if (!draft_copy(&draft, path, path, err) ||
	    !session_copy_access(writer->db->fd, draft.fd, err) ||
	    !(schema_header_set_log(draft.fd, true) || fail_errno(err, "cannot write its copy")) ||
	    !draft_publish(&draft, path, true, err) ||
	    !side_files_prepare(path, &writer->options, err))
		return fail_context(err, "another program is reading %s, so it has to be copied",
				    path);
	database_close(writer->db);
	writer->db = session_file_connect(path, file_take(&draft.fd));
	schema_check(writer->db);
	return database_end(writer->db, err);
}

static bool start_log(struct session_writer *writer, struct error *err)
{
	struct error refusal;

	if (session_file_start_log(writer->db, &refusal))
		return true;
	if (err)
		*err = refusal;
	return refusal.code == EBUSY && replace_by_copy(writer, err);
}

/* Migrates the session, folds in any annex, and updates totals that a killed writer left behind. */
static bool catch_up(struct session_writer *writer, struct error *err)
{
	struct database *db = writer->db;
	struct snapshot annex = { 0 };

	if (!annex_read(db->path, &annex, err))
		return false;
	AUTO_PTR(database) struct database *rest = annex.db;

	/* The commit must be on the disk before the annex goes. */
	database_script(db, "PRAGMA synchronous = %s; BEGIN IMMEDIATE", rest ? "FULL" : "NORMAL");
	upgrade_format(db, &writer->codec);
	if (rest)
		annex_absorb(db, rest, &writer->codec);
	totals_update(db, &writer->codec);
	return database_end(db, err) && (!rest || annex_remove(db->path, err));
}

static bool start(struct session_writer *writer, bool created, struct error *err)
{
	if (!start_log(writer, err))
		return false;
	database_script(
		writer->db,
		"PRAGMA cache_size = -%d; PRAGMA temp_store = MEMORY; PRAGMA secure_delete = OFF",
		CACHE_KILOBYTES);
	if ((!created || annex_exists(writer->db->path)) && !catch_up(writer, err))
		return false;
	database_script(writer->db, "PRAGMA synchronous = %s", created ? "OFF" : "NORMAL");
	size_limit_configure(&writer->limit, writer->db, &writer->options);
	return database_end(writer->db, err);
}

struct session_writer *session_writer_open(const char *path, const struct session_options *options,
					   struct error *err)
{
	bool created;
	struct database *db = session_file_write(path, options, &created, err);

	if (!db)
		return NULL;
	struct session_writer *writer = xcalloc(1, sizeof *writer);

	*writer = (struct session_writer){ .db = db, .options = *options };
	if (start(writer, created, err))
		return writer;
	writer_free(writer);
	return NULL;
}

bool session_rescue(struct session_writer *writer)
{
	update_totals(writer, NULL);
	return session_file_empty_log(writer->db);
}

void session_allow_excess(struct session_writer *writer)
{
	writer->excess_allowed = true;
}

bool session_writer_close(struct session_writer *writer, struct error *err)
{
	if (!writer)
		return true;
	const bool updated = session_update_views(writer, err);

	if (session_file_is_in_place(writer->db, NULL)) {
		if (!writer->options.keep_steps)
			sweep_tasks(writer->db);
		database_script(writer->db, "PRAGMA incremental_vacuum");
		database_end(writer->db, NULL);
		session_file_fold(writer->db);
	} else {
		session_rescue(writer);
	}
	writer_free(writer);
	return updated;
}

static void find_stored_sums(struct session_writer *writer, int64_t run)
{
	SQL_EACH(row, writer->db,
		 "SELECT total(lock_ns), total(acquisition_ns), total(locks_lost) FROM slice WHERE "
		 "run = ?",
		 SQL_INT(run))
		for (size_t i = 0; i < RUN_SUMS; i++)
			writer->sums_stored[i] = session_clamp_time(row_integer(&row));
}

/* A slice takes what the run's sums have gained, but no more time than its own length. */
static void take_sums(const struct session_writer *writer, struct slice_row *row)
{
	for (size_t i = 0; i < RUN_SUMS; i++) {
		const int64_t gained = MAX(run_get_sum(&writer->description, (enum run_sum)i) -
						   writer->sums_stored[i],
					   0);

		row->sums[i] =
			i == RUN_SUM_LOCKS_LOST ? gained : MIN(gained, row->end - row->start);
	}
}

bool session_put_run(struct session_writer *writer, const struct run *run, struct error *err)
{
	if (!begin(writer, err))
		return false;
	const int64_t id = run_rows_put(writer->db, run);

	/* Before the commit, or a reader could take a new run for one that ended uncleanly. */
	if (id != writer->run)
		session_file_mark_live(writer->db, id);
	if (!database_end(writer->db, err)) {
		session_file_mark_live(writer->db, writer->run);
		return false;
	}
	if (id != writer->run)
		find_stored_sums(writer, id);
	writer->has_details &= id == writer->run;
	run_free(&writer->description);
	run_copy(&writer->description, run);
	writer->run = id;
	return true;
}

/* The slice is already committed, so a failure here is ignored and tried again later. */
static void tidy(struct session_writer *writer)
{
	const uint64_t earlier = writer->appends++;

	if (writer->appends == APPENDS_WITHOUT_SYNC) {
		database_script(writer->db, "PRAGMA synchronous = NORMAL");
		database_end(writer->db, NULL);
	}
	if (writer->appends % APPENDS_PER_TOTALLING == 0 ||
	    writer->untotalled >= ENTRIES_PER_TOTALLING)
		update_totals(writer, NULL);
	if (!writer->options.keep_steps && !writer->limit.shrinking &&
	    (writer->coarsening || earlier % APPENDS_PER_COARSENING == 0)) {
		SQL_RUN(writer->db, "BEGIN IMMEDIATE");
		writer->coarsening = coarsen(writer->db, &writer->codec, 1) >= COARSEN_WORK;
		database_end(writer->db, NULL);
	}
	if (!writer->options.keep_steps && writer->appends % APPENDS_PER_TASK_SWEEP == 0) {
		sweep_tasks(writer->db);
		database_end(writer->db, NULL);
	}
	make_room(writer);
}

static bool has_names(const struct tally_image *image)
{
	return image->names || image->file || image->segments.count || image->symbols.count;
}

bool session_append(struct session_writer *writer, const struct tally *slice, struct error *err)
{
	if (!writer->run)
		return fail(err, "cannot store a slice before its run");
	if (!session_file_is_in_place(writer->db, err) ||
	    (!writer->excess_allowed && !size_limit_check_log(&writer->limit, writer->db, err)))
		return false;
	struct database *db = writer->db;
	struct slice_row row = { .run = writer->run, .end = session_clamp_time(slice->end) };

	SQL_RUN(db, "BEGIN IMMEDIATE");
	SQL_RUN(db, "UPDATE run SET sequence = sequence + 1, ended = ? WHERE id = ?",
		SQL_INT(row.end), SQL_INT(row.run));
	row.first = row.last =
		SQL_INTEGER(db, "SELECT sequence FROM run WHERE id = ?", SQL_INT(row.run));
	row.start = MIN(session_clamp_time(slice->start), row.end);
	row.recorded = run_property(&writer->description, RUN_PROPERTY_SOURCE)
			       ? row.end - row.start
			       : MIN(row.end - row.start, LONGEST_RECORDED);
	take_sums(writer, &row);
	const bool has_details =
		slice_rows_put(db, &writer->codec, &row, &writer->description, slice, NULL);

	if (has_details && !writer->has_details)
		SQL_RUN(db, "REPLACE INTO property VALUES (?, '" RUN_PROPERTY_THREADS "', 1)",
			SQL_INT(row.run));
	if (!database_end(db, err))
		return false;
	for (size_t i = 0; i < RUN_SUMS; i++)
		writer->sums_stored[i] += row.sums[i];
	writer->has_details |= has_details;
	writer->untotalled += slice_entries(slice);
	tidy(writer);
	return true;
}

bool session_add_names(struct session_writer *writer, const struct tally *names, struct error *err)
{
	if (!begin(writer, err))
		return false;
	TABLE_EACH(const struct tally_image, image, &names->images)
		if (has_names(image))
			image_rows_put(writer->db, image);
	if (!database_end(writer->db, err))
		return false;
	size_limit_check_log(&writer->limit, writer->db, NULL);
	return true;
}

uint64_t session_names_generation(const struct session_writer *writer)
{
	return writer->limit.generation;
}
