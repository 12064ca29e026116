/*
 * A listing: a report's samples grouped into rows, compared, filtered and sorted.
 *
 * Rows are keyed by names and not by numbers, so that the two sides of a comparison meet in one
 * row. A row may have nested rows: an application's images, a symbol's addresses, its callers and
 * its callees.
 */
#pragma once

#include "report/compare/gate.h"
#include "report/profile/owners.h"
#include "report/table/record_writer.h"

#define NO_LOCATION "(no location information)"

enum row_role {
	ROW_MAIN,
	ROW_CALLER,
	ROW_CALLEE,
	ROW_SELF, /* among the callees */
	ROW_IMAGE,
	ROW_ADDRESS,
	/* The rest are sums, and are not shown. */
	ROW_INCLUSIVE, /* the stacks that hold the parent */
	ROW_CALLERS,
	ROW_CALLEES,
	ROW_PART, /* of a CPU or thread */
};

struct amount {
	uint64_t samples, weight, period;
};

/* What a view does not group by is NULL or 0. Strings are in the pool of the report's profile. */
struct row_key {
	const char *application, *image; /* full paths */
	const char *symbol;              /* mangled; in a comparison, as it is shown */
	const char *file;
	uint64_t offset; /* of an address, from the start of its symbol */
	uint32_t line, twin;
	uint32_t part;   /* in the listing's owners */
	uint32_t parent; /* a row's number; TALLY_NONE for a main row */
	uint32_t role;
	uint32_t build; /* keeps builds apart where addresses are shown */
};

typedef VECTOR(uint32_t) row_list;

struct row {
	struct row_key key;
	struct profile *profile; /* the side that `function` belongs to: the new one if both */
	uint32_t function;
	uint32_t base; /* the row that its percentages are of; TALLY_NONE for the totals */
	uint32_t self, inclusive; /* in a call graph, its ROW_SELF and ROW_INCLUSIVE */
	size_t last_sample;       /* so that a recursive stack counts once */
	bool significant;
	row_list nested; /* in the order shown */
};

struct listing {
	const struct report *report;
	bool by_event; /* columns are the profile's events, and separated data is split into rows */
	size_t column_count;
	struct table rows;
	struct table
		owners; /* of struct owner, with their text in the pool of the report's profile */
	row_list shown; /* the main rows that pass -t, --top and --significant, sorted */
	VECTOR(struct amount) amounts;
	/* In a comparison, for each row and then each column. See comparison.h for the cells. */
	VECTOR(double) cells;
	struct change *changes;
	struct amount *totals;                  /* as listing_amounts */
	size_t tested_count, significant_count; /* rows, in a comparison */
	bool several_applications;              /* in some column, before any row was dropped */
};

struct grouper;

/* A view's way of making rows, and what those rows then hold. See grouping.h. */
struct grouping {
	void (*count_samples)(struct grouper *grouper);
	bool by_file, by_line; /* keys hold a source file, and a line too */
	bool only_owners;      /* keys hold neither an image nor a symbol */
	bool nests_images;     /* rows are applications, with their images beneath them */
	bool nests_calls;      /* rows have callers and callees */
};

/* With the report's grouping. */
void listing_build(struct listing *listing, const struct report *report, bool by_event);
void listing_free(struct listing *listing);

/* Each builds the report's listing and writes it. */
renderer listing_write_text;
record_source listing_write_records;
/* For a view with a text layout of its own: builds the listing, and adds the heading unless -n. */
void listing_begin_text(struct listing *listing, const struct report *report, struct buffer *page);

/* Puts the rows that the listing would show to the gate. */
bool listing_check_gate(const struct report *report, struct gate *gate, struct error *err);

/* The steps of listing_build. */
void listing_group(struct listing *listing);
void listing_arrange(struct listing *listing);

/* What the row's percentages are of, as listing_amounts. */
const struct amount *listing_base(const struct listing *listing, uint32_t row);

/* The row's share of the first event, over all of that event's columns. */
double listing_percent(const struct listing *listing, uint32_t row);
/* By its share or, in a comparison, by its verdict. */
enum tone listing_tone(const struct listing *listing, uint32_t row);

/* Whether only the old side of a comparison has samples in the row. */
bool listing_is_gone(const struct listing *listing, uint32_t row);

/* Demangled; NULL where rows are not symbols. */
const char *row_name(const struct row *row);
uint64_t row_address(const struct row *row);
struct source_line row_source(const struct row *row);

static inline bool row_is_nested(const struct row *row)
{
	return row->key.role != ROW_MAIN && row->key.role <= ROW_ADDRESS;
}

static inline struct row *listing_row(const struct listing *listing, uint32_t row)
{
	return table_at(&listing->rows, row);
}

static inline const struct owner *listing_owner(const struct listing *listing, uint32_t part)
{
	return table_at(&listing->owners, part);
}

/* One for each column and then, in a comparison, one for each column of the old side. */
static inline size_t listing_width(const struct listing *listing)
{
	return listing->column_count * (listing->report->before ? 2 : 1);
}

static inline struct amount *listing_amounts(const struct listing *listing, uint32_t row)
{
	return listing->amounts.items + row * listing_width(listing);
}

/* In a comparison: one for each column. */
static inline const struct change *listing_changes(const struct listing *listing, uint32_t row)
{
	return listing->changes + row * listing->column_count;
}

static inline double *listing_cells(const struct listing *listing, uint32_t row, size_t column)
{
	return listing->cells.items + (row * listing->column_count + column) *
					      comparison_width(listing->report->comparison);
}
