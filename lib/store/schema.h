/* The tables and views of a session. docs/sessions.md describes them. */
#pragma once

#include "lib/store/database.h"

enum {
	SESSION_PAGE_SIZE = 2048
};

/* Appends the bytes of a session that holds nothing, ready for write-ahead logging. */
bool schema_empty_file(struct buffer *out, struct error *err);
/* Fails the database unless it is a session of a format that this version knows. */
void schema_check(struct database *db);
/* Whether a file that begins with these bytes expects a write-ahead log. */
bool schema_header_wants_log(struct cursor header);
