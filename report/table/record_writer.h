/*
 * Rows of named values, written as JSON or as CSV by the same calls.
 *
 * JSON is one object with "events", "rows", the time covered and the warnings. CSV takes its
 * heading line from the first row, so every row must have the same values.
 */
#pragma once

#include "report/table/json.h"
#include "report/table/report.h"

struct record_writer {
	const struct report *report;
	FILE *out;
	bool is_json;
	struct json json; /* a line of CSV is built here too: it is values between commas */
	struct buffer headings;
	size_t rows;
	bool headings_only; /* CSV: the next row gives the headings, and is not written */
	const char *list;   /* the key of the per-event list that is open */
	size_t list_length;
};

/* Calls the `record_` functions below for each row. */
typedef bool record_source(struct record_writer *writer, struct error *err);

/* Writes the whole document. */
bool records_write_json(const struct report *report, record_source *source, FILE *out,
			struct error *err);
bool records_write_csv(const struct report *report, record_source *source, FILE *out,
		       struct error *err);

void record_begin_row(struct record_writer *writer);
void record_end_row(struct record_writer *writer);

/*
 * `key` is NULL inside a list. NULL text, a NAN and an unknown number are null, or an empty cell.
 */
void record_text(struct record_writer *writer, const char *key, const char *text);
void record_number(struct record_writer *writer, const char *key, uint64_t number);
void record_number_if_known(struct record_writer *writer, const char *key, bool known,
			    uint64_t number);
void record_real(struct record_writer *writer, const char *key, double number);
void record_flag(struct record_writer *writer, const char *key, bool flag);
/* As Unix seconds. */
void record_date(struct record_writer *writer, const char *key, int64_t nanoseconds);

/* A list with a value for each event; in CSV, a column for each. JSON lists may hold objects. */
void record_begin_list(struct record_writer *writer, const char *key);
void record_end_list(struct record_writer *writer);
void record_begin_object(struct record_writer *writer);
void record_end_object(struct record_writer *writer);

/*
 * What was found of a change: its size, its interval and the verdict. With a `count`, each is a
 * list of so many, one for each event; with 0, each is the single value of `*changes`.
 */
void record_changes(struct record_writer *writer, const struct change *changes, size_t count);
