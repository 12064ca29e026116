#include "lib/store/writer.h"

#include <errno.h>
#include <sys/param.h>
#include <sys/stat.h>

#include "lib/base/clock.h"
#include "lib/store/annex.h"
#include "lib/store/coarsen.h"
#include "lib/store/session_file.h"
#include "lib/store/size_limit.h"
#include "lib/store/totals.h"

/* A slice that claims to be longer has met a clock step or a suspend. */
#define LONGEST_RECORDED (3600 * SECOND)

enum {
	APPENDS_PER_COARSENING = 16,
	APPENDS_PER_SETTLING = 128,
	ENTRIES_PER_SETTLING = 1 << 17, /* bounds the time that it takes */
	/* A new file has little to lose in a power cut, so a short recording waits for no disk. */
	APPENDS_WITHOUT_SYNC = 16,
	CACHE_KILOBYTES = 1024,
};

struct session_writer {
	struct database *db;      /* the session, or its annex */
	struct database *blocked; /* the session, while `db` is its annex */
	struct session_options options;
	struct codec codec;
	struct size_limit limit;
	int64_t run; /* its id, or 0 */
	uint64_t appends;
	int64_t unsettled; /* entries */
	bool coarsening;   /* the last merging left some to do */
	bool excess_allowed;
};

static void writer_free(struct session_writer *writer)
{
	database_close(writer->db);
	database_close(writer->blocked);
	size_limit_free(&writer->limit);
	codec_free(&writer->codec);
	free(writer);
}

static void configure(struct session_writer *writer, uint64_t max_size, bool created)
{
	database_script(writer->db,
			"PRAGMA synchronous = %s; PRAGMA cache_size = -%d;"
			"PRAGMA temp_store = MEMORY; PRAGMA secure_delete = OFF",
			created ? "OFF" : "NORMAL", CACHE_KILOBYTES);
	size_limit_configure(&writer->limit, writer->db, max_size);
}

/* The annex gets what the session leaves of the limit, and at least the share of its log. */
static bool enter_annex(struct session_writer *writer, struct error *err)
{
	const uint64_t most = writer->options.max_size;
	const uint64_t taken = MIN(session_file_size(writer->db), most - most / 4);
	AUTO_FREE char *path = annex_path(writer->db->path);
	bool created;

	writer->blocked = writer->db;
	writer->db = session_file_write(path, &writer->options, &created, err);
	if (!writer->db || !session_file_start_log(writer->db, true, err))
		return false;
	configure(writer, most - taken, created);
	return database_end(writer->db, err);
}

static int64_t same_run_in(struct database *session, struct database *annex, int64_t run)
{
	SQL_EACH(row, annex, "SELECT uuid FROM run WHERE id = ?", SQL_INT(run))
		return SQL_INTEGER(session, "SELECT id FROM run WHERE uuid = ?",
				   SQL_TEXT(row_text(&row)));
	return 0;
}

/* Stays in the annex, which is no failure, while a reader still keeps the session closed. */
static bool leave_annex(struct session_writer *writer, struct error *err)
{
	struct database *session = writer->blocked;
	struct error refusal;

	if (!session_file_start_log(session, false, &refusal)) {
		/* Reports look for the session that was written last. */
		futimens(session->fd, NULL);
		return refusal.code == EBUSY || fail(err, "%s", refusal.message);
	}
	/* The commit must be on the disk before the annex goes. */
	database_script(session, "PRAGMA synchronous = FULL; BEGIN IMMEDIATE");
	annex_absorb(session, writer->db, &writer->codec);
	const int64_t run = same_run_in(session, writer->db, writer->run);

	if (run)
		session_file_mark_live(session, run);
	if (!database_end(session, err))
		return false;
	annex_remove(session->path, NULL);
	database_close(writer->db);
	writer->db = TAKE(writer->blocked);
	writer->run = run;
	configure(writer, writer->options.max_size, false);
	return database_end(writer->db, err);
}

static bool is_in_place(const struct session_writer *writer, struct error *err)
{
	return (!writer->blocked || session_file_is_in_place(writer->blocked, err)) &&
	       session_file_is_in_place(writer->db, err);
}

/* Makes `db` the file that is to be written now. */
static bool choose_file(struct session_writer *writer, struct error *err)
{
	return is_in_place(writer, err) && (!writer->blocked || leave_annex(writer, err));
}

static bool begin(struct session_writer *writer, struct error *err)
{
	if (!is_in_place(writer, err))
		return false;
	SQL_RUN(writer->db, "BEGIN IMMEDIATE");
	return true;
}

/* What is stored is safe by now, so a failure waits for a later try. */
static void make_room(struct session_writer *writer)
{
	size_limit_enforce(&writer->limit, writer->db, &writer->codec, writer->run, NULL);
}

static bool settle(struct session_writer *writer, struct error *err)
{
	SQL_RUN(writer->db, "BEGIN IMMEDIATE");
	totals_settle(writer->db, &writer->codec);
	writer->unsettled = 0;
	return database_end(writer->db, err);
}

bool session_settle(struct session_writer *writer, struct error *err)
{
	if (!choose_file(writer, err) || !settle(writer, err))
		return false;
	make_room(writer);
	return true;
}

static bool start(struct session_writer *writer, bool created, struct error *err)
{
	struct error refusal;
	const bool logged = session_file_start_log(writer->db, true, &refusal);

	if (!logged && refusal.code != EBUSY) {
		if (err)
			*err = refusal;
		return false;
	}
	if (!logged || annex_exists(writer->db->path))
		return enter_annex(writer, err) && leave_annex(writer, err) && settle(writer, err);
	configure(writer, writer->options.max_size, created);
	/* The last writer may have been killed with the totals behind. */
	return created ? database_end(writer->db, err) : settle(writer, err);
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
	settle(writer, NULL);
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
	const bool settled = session_settle(writer, err);

	if (session_file_is_in_place(writer->db, NULL)) {
		database_script(writer->db, "PRAGMA incremental_vacuum");
		database_end(writer->db, NULL);
		/* An annex keeps its log, or a reader could shut the next writer out of it too. */
		if (writer->blocked)
			session_file_empty_log(writer->db);
		else
			session_file_fold(writer->db);
	} else {
		session_rescue(writer);
	}
	if (writer->blocked && session_file_is_in_place(writer->blocked, NULL))
		session_file_fold(writer->blocked);
	writer_free(writer);
	return settled;
}

bool session_put_run(struct session_writer *writer, const struct run *run, struct error *err)
{
	if (!begin(writer, err))
		return false;
	const int64_t id = run_rows_put(writer->db, run);

	/* A run that began in the session goes on counting in the annex. */
	if (writer->blocked && id != writer->run)
		SQL_RUN(writer->db, "UPDATE run SET sequence = max(sequence, ?) WHERE id = ?",
			SQL_INT(run_rows_sequence(writer->blocked, run->uuid)), SQL_INT(id));
	/* Before the commit, or a reader could take a new run for one that ended uncleanly. */
	if (id != writer->run)
		session_file_mark_live(writer->db, id);
	if (!database_end(writer->db, err)) {
		session_file_mark_live(writer->db, writer->run);
		return false;
	}
	writer->run = id;
	return true;
}

/* The slice is safe by now, so a failure here waits for a later try. */
static void tidy(struct session_writer *writer)
{
	const uint64_t earlier = writer->appends++;

	if (writer->appends == APPENDS_WITHOUT_SYNC) {
		database_script(writer->db, "PRAGMA synchronous = NORMAL");
		database_end(writer->db, NULL);
	}
	if (writer->appends % APPENDS_PER_SETTLING == 0 ||
	    writer->unsettled >= ENTRIES_PER_SETTLING)
		settle(writer, NULL);
	if (!writer->options.keep_steps && !writer->limit.shrinking &&
	    (writer->coarsening || earlier % APPENDS_PER_COARSENING == 0)) {
		SQL_RUN(writer->db, "BEGIN IMMEDIATE");
		writer->coarsening = coarsen(writer->db, &writer->codec, 1) >= COARSEN_WORK;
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
	if (!choose_file(writer, err) ||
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
	row.recorded = MIN(row.end - row.start, LONGEST_RECORDED);
	slice_rows_put(db, &writer->codec, &row, slice, NULL);
	if (!database_end(db, err))
		return false;
	writer->unsettled += slice_entries(slice);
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
