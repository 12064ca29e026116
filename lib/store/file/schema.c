#include "lib/store/file/schema.h"

#include <inttypes.h>
#include <unistd.h>

#include "lib/base/vector.h"

enum {
	APPLICATION_ID = 0x70637066, /* "pcpf" */
	/* In SQLite's file header: the write and read versions, which are 2 for a logged file. */
	HEADER_VERSIONS = 18,
	VERSION_PLAIN = 1,
	VERSION_LOGGED = 2,
};

#define SLICE_OF_FORMAT_1                                                                          \
	"CREATE TABLE slice (id INTEGER PRIMARY KEY, run INT, first INT, last INT, started INT,"   \
	" ended INT, recorded INT, entries INT, settled INT"
/* Applies a macro to each column that format 2 adds to the table of slices. */
#define EACH_NEW_SLICE_COLUMN(apply)                                                               \
	apply("checksum INT") apply("lock_ns INT") apply("acquisition_ns INT")                     \
		apply("locks_lost INT") apply("samples INT") apply("details INT")                  \
			apply("timed INT") apply("reach_back INT") apply("reach_on INT")
#define AS_DEFINITION(column) ", " column
#define AS_ALTERATION(column) "ALTER TABLE slice ADD COLUMN " column ";"

/*
 * A file's tables are checked against the very text below, so any change to it makes a new format.
 * These tables are the same in both formats.
 */
static const char *const tables[] = {
	"CREATE TABLE run (id INTEGER PRIMARY KEY, uuid TEXT UNIQUE, host TEXT,"
	" kernel_release TEXT, machine TEXT, cpu_name TEXT, cpu_mhz INT, cpu_count INT,"
	" collector TEXT, target TEXT, separate INT, stack_depth INT, started INT, ended INT,"
	" clean INT, sequence INT DEFAULT 0)",

	"CREATE TABLE event (run INT, number INT, name TEXT, description TEXT,"
	" mask_description TEXT, count INT, unit_mask INT, kernel INT, user INT, frequency INT,"
	" PRIMARY KEY (run, number)) WITHOUT ROWID",

	"CREATE TABLE warning (run INT, number INT, text TEXT, PRIMARY KEY (run, number))"
	" WITHOUT ROWID",

	"CREATE TABLE property (run INT, key TEXT, value TEXT, PRIMARY KEY (run, key))"
	" WITHOUT ROWID",

	"CREATE TABLE notice (topic TEXT PRIMARY KEY, text TEXT) WITHOUT ROWID",

	"CREATE TABLE image (id INTEGER PRIMARY KEY, path TEXT, identity TEXT, kind INT,"
	" names INT DEFAULT 0, file TEXT, segments BLOB, settled INT DEFAULT 1,"
	" UNIQUE (path, identity))",

	"CREATE TABLE symbol (id INTEGER PRIMARY KEY, image INT, start INT, size INT, name TEXT,"
	" UNIQUE (image, start))",

	"CREATE TABLE slice_data (id INTEGER PRIMARY KEY, images BLOB, data BLOB)",

	"CREATE TABLE image_total (id INTEGER PRIMARY KEY, image INT, app INT, event TEXT,"
	" samples INT DEFAULT 0, unnamed INT DEFAULT 0, unnamed_offsets BLOB,"
	" UNIQUE (image, app, event))",

	"CREATE TABLE symbol_total (total INT, symbol INT, samples INT,"
	" PRIMARY KEY (total, symbol)) WITHOUT ROWID",
};

static const char slice_of_format_1[] = SLICE_OF_FORMAT_1 ")";
static const char slice_table[] = SLICE_OF_FORMAT_1 EACH_NEW_SLICE_COLUMN(AS_DEFINITION) ")";

static const char *const new_tables[] = {
	"CREATE TABLE slice_details (id INTEGER PRIMARY KEY, data BLOB)",

	"CREATE TABLE program (id INTEGER PRIMARY KEY, app TEXT, command TEXT, command_line TEXT)",

	"CREATE TABLE process (id INTEGER PRIMARY KEY, program INT, tgid INT, birth INT)",

	"CREATE TABLE task_total (slice INT, number INT, process INT, event INT, thread TEXT,"
	" state TEXT, members TEXT, PRIMARY KEY (slice, number)) WITHOUT ROWID",

	"CREATE TABLE summary (run INTEGER PRIMARY KEY, samples INT, missing INT, checksum INT,"
	" images BLOB, data BLOB)",
};

#define FROM_TASK_TOTALS                                                                           \
	" FROM task_total t JOIN process p ON p.id = t.process JOIN slice s ON s.id = t.slice"     \
	" JOIN program g ON g.id = p.program"                                                      \
	" JOIN event e ON e.run = s.run AND e.number = t.event, json_each(t.members) m"
#define MEMBER_TID "json_extract(m.value, '$[0]')"
#define MEMBER_SAMPLES "json_extract(m.value, '$[1]')"
#define MEMBER_BIRTH "json_extract(m.value, '$[3]')"
#define MEMBER_AMOUNT "json_extract(m.value, '$[2]')"

static const char new_views[] =
	"CREATE VIEW IF NOT EXISTS thread_samples"
	" (event, app, command, tgid, tid, thread, state, samples, amount) AS"
	" SELECT e.name, app, command, tgid, " MEMBER_TID ", thread, state,"
	" sum(" MEMBER_SAMPLES "), sum(" MEMBER_AMOUNT ")" FROM_TASK_TOTALS
	" GROUP BY 1, p.id, 5, 6, 7, " MEMBER_BIRTH ";"

	"CREATE VIEW IF NOT EXISTS command_samples"
	" (event, app, command, tgid, command_line, samples, amount) AS"
	" SELECT e.name, app, command, tgid, command_line,"
	" sum(" MEMBER_SAMPLES "), sum(" MEMBER_AMOUNT ")" FROM_TASK_TOTALS " GROUP BY 1, p.id;"

	"CREATE VIEW IF NOT EXISTS time_samples"
	" (event, started, ended, app, command, tgid, tid, thread, state, samples, amount) AS"
	" SELECT e.name, s.started, s.ended, app, command, tgid, " MEMBER_TID ", thread, state,"
	" " MEMBER_SAMPLES ", " MEMBER_AMOUNT FROM_TASK_TOTALS;

static const char views[] =
	"CREATE VIEW image_samples (event, app, image, samples) AS"
	" SELECT t.event, a.path, i.path, sum(t.samples) FROM image_total t"
	" JOIN image a ON a.id = t.app JOIN image i ON i.id = t.image GROUP BY 1, 2, 3;"

	"CREATE VIEW symbol_samples (event, app, image, symbol, samples) AS"
	" SELECT t.event, a.path, i.path, n.name, sum(n.samples) FROM"
	" (SELECT total, name, samples FROM symbol_total JOIN symbol ON symbol.id = symbol"
	" UNION ALL SELECT id, '(no symbols)', unnamed FROM image_total WHERE unnamed > 0) n"
	" JOIN image_total t ON t.id = n.total"
	" JOIN image a ON a.id = t.app JOIN image i ON i.id = t.image GROUP BY 1, 2, 3, 4";

static void add_new_tables(struct database *db)
{
	for (size_t i = 0; i < COUNT_OF(new_tables); i++)
		database_script(db, "%s", new_tables[i]);
	database_script(db, "%s", new_views);
}

bool schema_empty_file(struct buffer *out, struct error *err)
{
	AUTO_PTR(database)
	struct database *db = database_open("in memory", -1, ":memory:", SQLITE_OPEN_READWRITE);
	sqlite3_int64 size;

	database_script(db,
			"PRAGMA page_size = %d; PRAGMA auto_vacuum = INCREMENTAL;"
			"BEGIN; PRAGMA application_id = %d; PRAGMA user_version = %d",
			SESSION_PAGE_SIZE, APPLICATION_ID, SESSION_FORMAT);
	for (size_t i = 0; i < COUNT_OF(tables); i++)
		database_script(db, "%s", tables[i]);
	database_script(db, "%s; %s", slice_table, views);
	add_new_tables(db);
	if (!database_end(db, err))
		return false;
	uint8_t *bytes = sqlite3_serialize(db->handle, "main", &size, 0);

	if (!bytes)
		return fail(err, "out of memory");
	memset(bytes + HEADER_VERSIONS, VERSION_LOGGED, 2);
	buffer_add(out, bytes, (size_t)size);
	sqlite3_free(bytes);
	return true;
}

void schema_upgrade(struct database *db)
{
	database_script(db, EACH_NEW_SLICE_COLUMN(AS_ALTERATION) "PRAGMA user_version = %d",
			SESSION_FORMAT);
	add_new_tables(db);
}

bool schema_header_set_log(int fd, bool logged)
{
	const uint8_t version = logged ? VERSION_LOGGED : VERSION_PLAIN;
	const uint8_t versions[] = { version, version };

	return pwrite(fd, versions, sizeof versions, HEADER_VERSIONS) == sizeof versions;
}

bool schema_header_wants_log(struct cursor header)
{
	cursor_bytes(&header, HEADER_VERSIONS);
	return cursor_u8(&header) == VERSION_LOGGED;
}

/* Tables and indexes that a user has added are ignored. */
static bool has_our_tables(struct database *db, int64_t version)
{
	AUTO_VECTOR VECTOR(const char *) missing = { 0 };

	for (size_t i = 0; i < COUNT_OF(tables); i++)
		VECTOR_PUSH(&missing, tables[i]);
	for (size_t i = 0; version > 1 && i < COUNT_OF(new_tables); i++)
		VECTOR_PUSH(&missing, new_tables[i]);
	VECTOR_PUSH(&missing, version == 1 ? slice_of_format_1 : slice_table);
	SQL_EACH(row, db, "SELECT sql FROM sqlite_master WHERE type = 'table'") {
		const char *sql = row_text(&row);

		VECTOR_EACH(table, &missing)
			if (!strcmp(sql, *table))
				*table = missing.items[--missing.count];
	}
	return !missing.count;
}

void schema_check(struct database *db)
{
	const int64_t version = SQL_INTEGER(db, "PRAGMA user_version");

	if (SQL_INTEGER(db, "PRAGMA application_id") != APPLICATION_ID || version < 1)
		database_fail(db, "%s is not a pcprof session", db->path);
	else if (version > SESSION_FORMAT)
		database_fail(db,
			      "the session %s has format %" PRId64
			      ", and this pcprof knows formats up to %d;"
			      " install a newer pcprof",
			      db->path, version, SESSION_FORMAT);
	else if (!has_our_tables(db, version))
		database_damaged(db, "a table is missing or was altered");
	else
		db->format = (int)version;
}
