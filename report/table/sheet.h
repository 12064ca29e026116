/*
 * Rows of named values, written as JSON or as CSV by the same calls.
 *
 * JSON is one object with "events", "rows", the time covered and the warnings. CSV takes its
 * heading line from the first row, so every row must have the same values.
 */
#pragma once

#include "report/table/report.h"

struct sheet {
	const struct report *report;
	FILE *out;
	bool json;
	struct buffer text, headings;
	size_t rows;
	bool needs_comma;
	bool headings_only; /* CSV: the next row gives the headings, and is not written */
	const char *list;   /* the key of the per-event list that is open */
	size_t list_length;
};

/* JSON unless the report's format is CSV. */
void sheet_begin(struct sheet *sheet, const struct report *report, FILE *out);
void sheet_end(struct sheet *sheet);

void sheet_begin_row(struct sheet *sheet);
void sheet_end_row(struct sheet *sheet);

/* `key` is NULL inside a list. NULL text and a NAN are null, or an empty cell. */
void sheet_text(struct sheet *sheet, const char *key, const char *text);
void sheet_number(struct sheet *sheet, const char *key, uint64_t number);
void sheet_real(struct sheet *sheet, const char *key, double number);
void sheet_flag(struct sheet *sheet, const char *key, bool flag);
/* As Unix seconds. */
void sheet_time(struct sheet *sheet, const char *key, int64_t nanoseconds);

/* A list with a value for each event; in CSV, a column for each. JSON lists may hold objects. */
void sheet_begin_list(struct sheet *sheet, const char *key);
void sheet_end_list(struct sheet *sheet);
void sheet_begin_object(struct sheet *sheet);
void sheet_end_object(struct sheet *sheet);
