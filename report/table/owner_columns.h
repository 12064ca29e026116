/* The columns, and the JSON and CSV keys, that say whose a row is under --by. */
#pragma once

#include "report/profile/owners.h"
#include "report/table/record_writer.h"

/*
 * Each appends padded columns; a NULL owner gives their headings. If the rows are `nothing_else`
 * than owners, the columns end with the application or the command line.
 */
void owner_add_columns(const struct report *report, const struct owner *owner, bool nothing_else,
		       struct buffer *page);
/* All but `app`. */
void owner_add_values(struct record_writer *writer, const struct owner *owner);
