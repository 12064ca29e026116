/* The tables and views of a session. docs/sessions.md describes them. */
#pragma once

#include "lib/store/file/database.h"

enum {
	SESSION_FORMAT = 2, /* the one that is written */
	SESSION_PAGE_SIZE = 2048,
};

/* Appends the bytes of a session that holds nothing, ready for write-ahead logging. */
bool schema_empty_file(struct buffer *out, struct error *err);
/* Fails the database unless it is a session of a format that this version knows. */
void schema_check(struct database *db);
/* Gives a session of format 1 the tables and views of format 2, inside a transaction. */
void schema_upgrade(struct database *db);
/* Turns write-ahead logging on or off in a file that no connection has open. */
bool schema_header_set_log(int fd, bool logged);
/* Whether a file that begins with these bytes expects a write-ahead log. */
bool schema_header_wants_log(struct cursor header);
