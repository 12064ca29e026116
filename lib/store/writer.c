#include "lib/store/writer.h"

#include <sys/param.h>

#include "lib/base/clock.h"
#include "lib/store/coarsen.h"
#include "lib/store/session_file.h"
#include "lib/store/size_limit.h"
#include "lib/store/totals.h"

/* A slice that claims to be longer has met a clock step or a suspend. */
#define LONGEST_RECORDED (3600 * SECOND)

enum {
	APPENDS_PER_COARSENING = 16,
	APPENDS_PER_SETTLING = 128,
	/* A new file has nothing to lose to a power cut, so a short recording never waits for the
	 * disk. */
	APPENDS_WITHOUT_SYNC = 16,
	CACHE_KILOBYTES = 1024,
};

struct session_writer {
	struct database *db;
	struct codec codec;
	struct size_limit limit;
	bool keep_steps;
	int64_t run; /* its id, or 0 */
	uint64_t appends;
	bool over_limit; /* the last attempt to make room failed */
	bool excess_allowed;
};

static void writer_free(struct session_writer *writer)
{
	database_close(writer->db);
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

static bool make_room(struct session_writer *writer, struct error *err)
{
	writer->over_limit =
		!size_limit_enforce(&writer->limit, writer->db, &writer->codec, writer->run, err);
	return !writer->over_limit;
}

static bool settle(struct session_writer *writer, struct error *err)
{
	SQL_RUN(writer->db, "BEGIN IMMEDIATE");
	totals_settle(writer->db, &writer->codec);
	return database_end(writer->db, err);
}

bool session_settle(struct session_writer *writer, struct error *err)
{
	if (!session_file_is_in_place(writer->db, err) || !settle(writer, err))
		return false;
	make_room(writer, NULL);
	return true;
}

struct session_writer *session_writer_open(const char *path, const struct session_options *options,
					   struct error *err)
{
	bool created;
	struct database *db = session_file_write(path, options, &created, err);

	if (!db)
		return NULL;
	struct session_writer *writer = xcalloc(1, sizeof *writer);

	*writer = (struct session_writer){ .db = db,
					   .limit.bytes = options->max_size,
					   .keep_steps = options->keep_steps };
	database_script(
		db,
		"PRAGMA synchronous = %s; PRAGMA cache_size = -%d; PRAGMA temp_store = MEMORY;"
		"PRAGMA secure_delete = OFF",
		created ? "OFF" : "NORMAL", CACHE_KILOBYTES);
	size_limit_configure(&writer->limit, db);
	/* The last writer may have been killed with the totals behind. */
	if (created ? database_end(db, err) : settle(writer, err))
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
		session_file_fold(writer->db);
	} else {
		session_rescue(writer);
	}
	writer_free(writer);
	return settled;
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
	if (writer->appends % APPENDS_PER_SETTLING == 0)
		settle(writer, NULL);
	if (!writer->keep_steps && earlier % APPENDS_PER_COARSENING == 0) {
		SQL_RUN(writer->db, "BEGIN IMMEDIATE");
		coarsen(writer->db, &writer->codec, 1);
		database_end(writer->db, NULL);
	}
	make_room(writer, NULL);
}

static bool has_names(const struct tally_image *image)
{
	return image->names || image->file || image->segments.count || image->symbols.count;
}

bool session_append(struct session_writer *writer, const struct tally *slice, struct error *err)
{
	struct database *db = writer->db;
	struct slice_row row = { .run = writer->run, .end = session_clamp_time(slice->end) };

	if (!writer->run)
		return fail(err, "cannot store a slice before its run");
	if (!session_file_is_in_place(db, err) ||
	    (writer->over_limit && !writer->excess_allowed && !make_room(writer, err)))
		return false;
	SQL_RUN(db, "BEGIN IMMEDIATE");
	SQL_RUN(db, "UPDATE run SET sequence = sequence + 1, ended = ? WHERE id = ?",
		SQL_INT(row.end), SQL_INT(row.run));
	row.first = row.last =
		SQL_INTEGER(db, "SELECT sequence FROM run WHERE id = ?", SQL_INT(row.run));
	row.start = MIN(session_clamp_time(slice->start), row.end);
	row.recorded = MIN(row.end - row.start, LONGEST_RECORDED);
	slice_rows_put(db, &writer->codec, &row, slice);
	if (!database_end(db, err))
		return false;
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
	make_room(writer, NULL);
	return true;
}

uint64_t session_names_generation(const struct session_writer *writer)
{
	return writer->limit.generation;
}
