/*
 * A thin layer over an SQLite connection, private to lib/store.
 *
 * The first failure is kept and turns every later call into a no-op that yields no rows, so a
 * caller runs a whole transaction and asks once, in database_end, whether it worked.
 */
#pragma once

#include <sqlite3.h>
#include <sys/types.h>

#include "lib/base/buffer.h"
#include "lib/base/cursor.h"
#include "lib/base/memory.h"
#include "lib/base/table.h"

enum {
	DATABASE_BUSY_MILLISECONDS = 10000 /* how long another program's lock is waited for */
};

struct database {
	sqlite3 *handle;
	char *path;
	/* Closing any descriptor of the file drops SQLite's locks, so this outlives `handle`. */
	int fd;
	void *mapping; /* of the whole file, if SQLite reads it from there */
	size_t mapping_size;
	struct table statements;
	int64_t budget; /* the steps and bytes that reading may still take */
	int format;     /* of the session, once schema_check has accepted it */
	bool failed;
	struct error error;
};

struct sql_value {
	int type;
	int64_t integer; /* or a blob's size */
	const void *bytes;
};

#define SQL_INT(value)                                                                             \
	{                                                                                          \
		SQLITE_INTEGER, (int64_t)(value), NULL                                             \
	}
/* NULL stays NULL. Neither text nor a blob is copied. */
#define SQL_TEXT(text)                                                                             \
	{                                                                                          \
		SQLITE_TEXT, 0, (text)                                                             \
	}
#define SQL_BLOB(bytes, size)                                                                      \
	{                                                                                          \
		SQLITE_BLOB, (int64_t)(size), (bytes)                                              \
	}
#define SQL_VALUES(...) ((const struct sql_value[]){ __VA_ARGS__ __VA_OPT__(, ){ 0 } })

/* The SQL is a literal: its address finds the prepared statement. */
#define SQL_RUN(db, sql, ...) database_integer(db, "" sql, SQL_VALUES(__VA_ARGS__))
/* The first value of the first row, or 0. */
#define SQL_INTEGER(db, sql, ...) database_integer(db, "" sql, SQL_VALUES(__VA_ARGS__))
/* Declares a row, whose values row_integer, row_text and row_blob take in order. */
#define SQL_EACH(name, db, sql, ...)                                                               \
	for (AUTO(row_finish) struct row name =                                                    \
		     database_query(db, "" sql, SQL_VALUES(__VA_ARGS__));                          \
	     row_next(&(name));)

struct row {
	struct database *db;
	sqlite3_stmt *statement;
	int column;
};

/* Takes over `fd`. `location` is a URI. Look at `failed` afterwards. */
struct database *database_open(const char *path, int fd, const char *location,
			       int flags) NEVER_NULL;
/* Reads a file that has no name to open it by and does not change. The caller keeps `fd`. */
struct database *database_open_mapped(const char *path, int fd, size_t size) NEVER_NULL;
void database_close(struct database *db);
DEFINE_AUTO(database, database_close)

/* Commits any transaction, or rolls it back after a failure, which it hands over and forgets. */
bool database_end(struct database *db, struct error *err);
void database_fail(struct database *db, const char *format, ...) PRINTF_LIKE(2, 3);
/* Fails with "PATH is damaged: WHAT". */
void database_damaged(struct database *db, const char *what);

/* Runs statements that have no parameters. */
void database_script(struct database *db, const char *format, ...) PRINTF_LIKE(2, 3);
int64_t database_integer(struct database *db, const char *sql, const struct sql_value *values);
struct row database_query(struct database *db, const char *sql, const struct sql_value *values);

bool row_next(struct row *row);
void row_finish(struct row *row);
int64_t row_integer(struct row *row);
/* A value outside 0 to `most` is damage, and reads as 0. */
int64_t row_bounded(struct row *row, int64_t most);
/* Both last until the next row. NULL reads as empty. */
const char *row_text(struct row *row);
struct cursor row_blob(struct row *row);
