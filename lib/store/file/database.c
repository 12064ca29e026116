#include "lib/store/file/database.h"

#include <errno.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/mman.h>

#include "lib/base/file.h"
#include "lib/store/limits.h"

enum {
	STEPS_PER_CHECK = 1000,
	LONGEST_SQL = 1 << 16,
};

struct prepared {
	const char *key;
	sqlite3_stmt *statement;
};

void database_fail(struct database *db, const char *format, ...)
{
	va_list arguments;

	if (db->failed)
		return;
	db->failed = true;
	db->error.code = 0;
	va_start(arguments, format);
	vsnprintf(db->error.message, sizeof db->error.message, format, arguments);
	va_end(arguments);
}

void database_damaged(struct database *db, const char *what)
{
	if (db->failed)
		return;
	database_fail(db, "the session %s is damaged: %s; use another copy, or record it again",
		      db->path, what);
	db->error.code = EBADMSG;
}

static void fail_system(struct database *db, int code)
{
	database_fail(db, "cannot use the session %s: %s", db->path,
		      code ? strerror(code) : sqlite3_errmsg(db->handle));
	db->error.code = code;
}

static void check(struct database *db, int status)
{
	if (db->failed)
		return;
	switch (status & 0xff) {
	case SQLITE_OK:
	case SQLITE_ROW:
	case SQLITE_DONE:
		break;
	case SQLITE_NOTADB:
		database_fail(db, "%s is not a pcprof session", db->path);
		break;
	case SQLITE_BUSY:
		database_fail(
			db,
			"another program holds a lock on the session %s; close it and try again",
			db->path);
		db->error.code = EBUSY;
		break;
	case SQLITE_READONLY:
	case SQLITE_PROTOCOL:
		fail_system(db, 0);
		db->error.code = EAGAIN;
		break;
	case SQLITE_FULL:
		fail_system(db, ENOSPC);
		break;
	case SQLITE_IOERR:
	case SQLITE_CANTOPEN:
		fail_system(db, sqlite3_system_errno(db->handle));
		break;
	case SQLITE_INTERRUPT:
		database_damaged(db, "it takes more work to read than its size can explain");
		break;
	case SQLITE_ERROR:
	case SQLITE_CORRUPT:
	case SQLITE_TOOBIG:
		database_damaged(db, sqlite3_errmsg(db->handle));
		break;
	default:
		fail_system(db, 0);
	}
}

static void spend(struct database *db, int64_t work)
{
	db->budget -= work;
	if (db->budget < 0)
		check(db, SQLITE_INTERRUPT);
}

static int on_progress(void *context)
{
	struct database *db = context;

	spend(db, STEPS_PER_CHECK);
	return db->budget < 0;
}

/* A session may come from anyone, so its contents must not be able to make SQLite run code. */
static void distrust(struct database *db)
{
	sqlite3_db_config(db->handle, SQLITE_DBCONFIG_DEFENSIVE, 1, NULL);
	sqlite3_db_config(db->handle, SQLITE_DBCONFIG_TRUSTED_SCHEMA, 0, NULL);
	sqlite3_db_config(db->handle, SQLITE_DBCONFIG_ENABLE_TRIGGER, 0, NULL);
	sqlite3_db_config(db->handle, SQLITE_DBCONFIG_ENABLE_VIEW, 0, NULL);
	sqlite3_drop_modules(db->handle, NULL);
	sqlite3_limit(db->handle, SQLITE_LIMIT_LENGTH, SESSION_MOST_BYTES);
	sqlite3_limit(db->handle, SQLITE_LIMIT_SQL_LENGTH, LONGEST_SQL);
	sqlite3_progress_handler(db->handle, STEPS_PER_CHECK, on_progress, db);
	database_script(db, "PRAGMA cell_size_check = ON");
}

/* Otherwise each of SQLite's many small allocations takes a lock, for figures that nobody reads. */
static void forgo_memory_statistics(void)
{
	sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0);
}

struct database *database_open(const char *path, int fd, const char *location, int flags)
{
	static pthread_once_t configured = PTHREAD_ONCE_INIT;
	struct database *db = xcalloc(1, sizeof *db);

	pthread_once(&configured, forgo_memory_statistics);
	db->path = xstrdup(path);
	db->fd = fd;
	db->statements = TABLE_OF(struct prepared);
	db->budget = INT64_MAX;
	check(db, sqlite3_open_v2(location, &db->handle,
				  flags | SQLITE_OPEN_URI | SQLITE_OPEN_NOMUTEX, NULL));
	if (db->failed)
		return db;
	/* Side files stay until they are removed on purpose: readers cannot create them. */
	sqlite3_db_config(db->handle, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, NULL);
	sqlite3_busy_timeout(db->handle, DATABASE_BUSY_MILLISECONDS);
	distrust(db);
	return db;
}

struct database *database_open_mapped(const char *path, int fd, size_t size)
{
	struct database *db = database_open(path, -1, ":memory:", SQLITE_OPEN_READWRITE);
	void *bytes = mmap(NULL, size, PROT_READ, MAP_PRIVATE, fd, 0);

	if (bytes == MAP_FAILED) {
		fail_system(db, errno);
		return db;
	}
	db->mapping = bytes;
	db->mapping_size = size;
	if (!db->failed)
		check(db, sqlite3_deserialize(db->handle, "main", bytes, (int64_t)size,
					      (int64_t)size, SQLITE_DESERIALIZE_READONLY));
	return db;
}

void database_close(struct database *db)
{
	if (!db)
		return;
	TABLE_EACH(struct prepared, prepared, &db->statements)
		sqlite3_finalize(prepared->statement);
	table_free(&db->statements);
	sqlite3_close(db->handle);
	if (db->mapping)
		munmap(db->mapping, db->mapping_size);
	file_close(&db->fd);
	free(db->path);
	free(db);
}

bool database_end(struct database *db, struct error *err)
{
	if (!db->failed && !sqlite3_get_autocommit(db->handle))
		SQL_RUN(db, "COMMIT");
	if (!db->failed)
		return true;
	if (db->handle && !sqlite3_get_autocommit(db->handle))
		sqlite3_exec(db->handle, "ROLLBACK", NULL, NULL, NULL);
	if (err)
		*err = db->error;
	db->failed = false;
	return false;
}

void database_script(struct database *db, const char *format, ...)
{
	va_list arguments;

	if (db->failed)
		return;
	va_start(arguments, format);
	char *sql = sqlite3_vmprintf(format, arguments);

	va_end(arguments);
	check(db, sql ? sqlite3_exec(db->handle, sql, NULL, NULL, NULL) : SQLITE_NOMEM);
	sqlite3_free(sql);
}

static int bind(sqlite3_stmt *statement, int index, const struct sql_value *value)
{
	if (value->type == SQLITE_INTEGER)
		return sqlite3_bind_int64(statement, index, value->integer);
	if (value->type == SQLITE_TEXT)
		return sqlite3_bind_text(statement, index, value->bytes, -1, SQLITE_STATIC);
	return sqlite3_bind_blob64(statement, index, value->bytes ? value->bytes : "",
				   (uint64_t)value->integer, SQLITE_STATIC);
}

struct row database_query(struct database *db, const char *sql, const struct sql_value *values)
{
	struct prepared *prepared = table_upsert(&db->statements, (const void *)&sql, NULL);

	if (!db->failed && !prepared->statement)
		check(db, sqlite3_prepare_v2(db->handle, sql, -1, &prepared->statement, NULL));
	for (int i = 0; !db->failed && values[i].type; i++)
		check(db, bind(prepared->statement, i + 1, &values[i]));
	return (struct row){ .db = db, .statement = prepared->statement };
}

int64_t database_integer(struct database *db, const char *sql, const struct sql_value *values)
{
	AUTO(row_finish) struct row row = database_query(db, sql, values);

	return row_next(&row) ? row_integer(&row) : 0;
}

bool row_next(struct row *row)
{
	if (row->db->failed)
		return false;
	const int status = sqlite3_step(row->statement);

	row->column = 0;
	check(row->db, status);
	return status == SQLITE_ROW;
}

void row_finish(struct row *row)
{
	sqlite3_reset(row->statement);
}

int64_t row_integer(struct row *row)
{
	return sqlite3_column_int64(row->statement, row->column++);
}

int64_t row_bounded(struct row *row, int64_t most)
{
	const int64_t value = row_integer(row);

	if (value >= 0 && value <= most)
		return value;
	AUTO_FREE char *what = xasprintf("a value of \"%s\" is out of range",
					 sqlite3_column_name(row->statement, row->column - 1));

	database_damaged(row->db, what);
	return 0;
}

const char *row_text(struct row *row)
{
	const unsigned char *text = sqlite3_column_text(row->statement, row->column);

	spend(row->db, sqlite3_column_bytes(row->statement, row->column++));
	return text ? (const char *)text : "";
}

struct cursor row_blob(struct row *row)
{
	const void *bytes = sqlite3_column_blob(row->statement, row->column);
	const int size = sqlite3_column_bytes(row->statement, row->column++);

	spend(row->db, size);
	return cursor_over(bytes, bytes ? (size_t)size : 0);
}
