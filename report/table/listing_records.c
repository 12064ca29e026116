/* A listing as JSON or CSV. JSON nests addresses, callers and callees; CSV gives each a line. */
#include <inttypes.h>

#include "report/profile/escape.h"
#include "report/table/number_columns.h"
#include "report/table/owner_columns.h"

struct rows {
	struct listing listing;
	struct record_writer *writer;
	const struct grouping *grouping;
	const struct report_options *options;
	bool by_cpu, by_process, by_thread;
};

static void add_id(struct record_writer *writer, const char *key, uint32_t id, bool has_column)
{
	if (id != TALLY_NONE)
		record_number(writer, key, id);
	else if (has_column && !writer->is_json)
		record_text(writer, key, NULL);
}

static void add_parent(struct rows *rows, const struct row *row)
{
	const char *symbol = row->key.symbol;
	const size_t length = clone_parent_length(symbol);

	if (!symbol[length])
		return;
	AUTO_FREE char *parent = xstrndup(symbol, length);
	AUTO_FREE char *name = demangle(parent, row->profile->request.settings->demangle);

	record_text(rows->writer, "clone_of", name);
}

static void add_identity(struct rows *rows, const struct row *row)
{
	struct record_writer *writer = rows->writer;
	const struct owner *owner = listing_owner(&rows->listing, row->key.part);
	const uint32_t by = rows->options->settings.by;

	if (rows->grouping->only_owners ? by & (BY_THREAD | BY_TID | BY_PROCESS)
					: !!row->key.application)
		record_text(writer, "app", row->key.application);
	if (!rows->grouping->only_owners)
		record_text(writer, "image", row->key.image);
	if (row->key.symbol)
		record_text(writer, "symbol", row_name(row));
	if (row->key.symbol && writer->is_json)
		add_parent(rows, row);
	if (by) {
		owner_add_values(writer, owner);
		return;
	}
	add_id(writer, "cpu", owner->key.cpu, rows->by_cpu);
	add_id(writer, "tgid", owner->key.tgid, rows->by_process);
	add_id(writer, "tid", owner->key.tid, rows->by_thread);
}

static void add_place(struct rows *rows, const struct row *row)
{
	struct record_writer *writer = rows->writer;

	if (rows->options->show_address) {
		AUTO_FREE char *address = xasprintf("0x%" PRIx64, row_address(row));

		record_text(writer, "address", address);
	}
	if (!rows->grouping->by_file && !rows->options->debug_info)
		return;
	const struct source_line source = row_source(row);

	record_text(writer, "file", source.file ?: NO_LOCATION);
	if (!rows->grouping->by_file || rows->grouping->by_line)
		record_number(writer, "line", source.line);
}

static void add_samples(struct rows *rows, const char *key, const struct amount *amounts)
{
	record_begin_list(rows->writer, key);
	for (size_t event = 0; event < rows->listing.column_count; event++)
		record_number(rows->writer, NULL, amounts[event].samples);
	record_end_list(rows->writer);
}

static void add_periods(struct rows *rows, const char *key, const struct amount *amounts)
{
	record_begin_list(rows->writer, key);
	for (size_t event = 0; event < rows->listing.column_count; event++)
		record_number(rows->writer, NULL, amounts[event].period);
	record_end_list(rows->writer);
}

static double share(const struct amount *amount, const struct amount *total)
{
	return percent_of(amount->weight, total->weight);
}

static double least_share(const struct amount *amount, const struct amount *total)
{
	return figure_interval(amount, total).low;
}

static double greatest_share(const struct amount *amount, const struct amount *total)
{
	return figure_interval(amount, total).high;
}

static void add_shares(struct rows *rows, const char *key, const struct amount *amounts,
		       const struct amount *totals,
		       double (*measure)(const struct amount *, const struct amount *))
{
	record_begin_list(rows->writer, key);
	for (size_t event = 0; event < rows->listing.column_count; event++)
		record_real(rows->writer, NULL, measure(&amounts[event], &totals[event]));
	record_end_list(rows->writer);
}

static void add_figures(struct rows *rows, uint32_t row)
{
	const struct listing *listing = &rows->listing;
	const struct amount *amounts = listing_amounts(listing, row), *totals = listing->totals;
	const size_t old = listing->column_count;

	add_samples(rows, "samples", amounts);
	add_shares(rows, "percent", amounts, totals, share);
	if (rows->options->error_bars) {
		add_shares(rows, "percent_low", amounts, totals, least_share);
		add_shares(rows, "percent_high", amounts, totals, greatest_share);
	}
	if (rows->options->ratio)
		record_real(rows->writer, "ratio", figure_ratio(listing, row));
	if (listing->report->before) {
		add_samples(rows, "before", amounts + old);
		add_shares(rows, "before_percent", amounts + old, totals + old, share);
		record_flag(rows->writer, "significant", listing_row(listing, row)->significant);
	}
	/* Readers of a single profile's CSV count its columns, which therefore stay as they are. */
	if (rows->writer->is_json || listing->report->before)
		add_periods(rows, "amount", amounts);
	if (listing->report->before) {
		add_periods(rows, "before_amount", amounts + old);
		record_changes(rows->writer, listing_changes(listing, row), listing->column_count);
	}
}

static void add_nested(struct rows *rows, const char *key, const struct row *parent,
		       enum row_role role)
{
	record_begin_list(rows->writer, key);
	VECTOR_EACH(number, &parent->nested) {
		const struct row *row = listing_row(&rows->listing, *number);

		if (row->key.role != role)
			continue;
		record_begin_object(rows->writer);
		if (role != ROW_ADDRESS) {
			record_text(rows->writer, "image", row->key.image);
			record_text(rows->writer, "symbol", row_name(row));
		}
		add_place(rows, row);
		add_figures(rows, *number);
		record_end_object(rows->writer);
	}
	record_end_list(rows->writer);
}

static void add_row(struct rows *rows, uint32_t number)
{
	const struct row *row = listing_row(&rows->listing, number);

	record_begin_row(rows->writer);
	add_identity(rows, row);
	add_place(rows, row);
	add_figures(rows, number);
	if (rows->writer->is_json && rows->options->details)
		add_nested(rows, "details", row, ROW_ADDRESS);
	if (rows->grouping->nests_calls) {
		add_samples(rows, "total", listing_amounts(&rows->listing, row->inclusive));
		add_nested(rows, "callers", row, ROW_CALLER);
		add_nested(rows, "callees", row, ROW_CALLEE);
	}
	record_end_row(rows->writer);
}

/* One CSV line of a symbol's entry in the call graph. */
static void add_relation(struct rows *rows, const struct row *entry, const char *relation,
			 uint32_t number)
{
	const struct row *row = listing_row(&rows->listing, number);
	const bool other = row->key.role == ROW_CALLER || row->key.role == ROW_CALLEE;

	record_begin_row(rows->writer);
	add_identity(rows, entry);
	record_text(rows->writer, "relation", relation);
	record_text(rows->writer, "other_image", other ? row->key.image : NULL);
	record_text(rows->writer, "other_symbol", other ? row_name(row) : NULL);
	add_place(rows, other ? row : entry);
	add_figures(rows, number);
	record_end_row(rows->writer);
}

static void add_relations(struct rows *rows, uint32_t number)
{
	const struct row *entry = listing_row(&rows->listing, number);

	add_relation(rows, entry, "self", entry->self);
	add_relation(rows, entry, "total", entry->inclusive);
	VECTOR_EACH(nested, &entry->nested) {
		const enum row_role role = listing_row(&rows->listing, *nested)->key.role;

		if (role != ROW_SELF)
			add_relation(rows, entry, role == ROW_CALLER ? "caller" : "callee",
				     *nested);
	}
}

static void add_entry(struct rows *rows, uint32_t number)
{
	const struct report_options *options = rows->options;

	if (rows->grouping->nests_calls && !rows->writer->is_json) {
		add_relations(rows, number);
	} else if (rows->grouping->nests_images || (options->details && !rows->writer->is_json)) {
		VECTOR_EACH(nested, &listing_row(&rows->listing, number)->nested)
			add_row(rows, *nested);
	} else {
		add_row(rows, number);
	}
}

/* CSV takes its headings from the first row. If no row is shown, a hidden one supplies them. */
static void add_headings_alone(struct rows *rows)
{
	rows->writer->headings_only = true;
	for (uint32_t number = 0; !rows->writer->rows && number < rows->listing.rows.count;
	     number++) {
		const struct row *row = listing_row(&rows->listing, number);

		if (row->key.role != (rows->grouping->nests_images ? ROW_IMAGE : ROW_MAIN))
			continue;
		if (rows->grouping->nests_calls)
			add_relations(rows, number);
		else
			add_row(rows, number);
	}
}

bool listing_write_records(struct record_writer *writer, struct error *err)
{
	const struct report *report = writer->report;
	struct rows rows = { .writer = writer,
			     .grouping = report->grouping,
			     .options = report->options };

	(void)err;
	listing_build(&rows.listing, report, true);
	TABLE_EACH(const struct owner, owner, &rows.listing.owners) {
		rows.by_cpu |= owner->key.cpu != TALLY_NONE;
		rows.by_process |= owner->key.tgid != TALLY_NONE;
		rows.by_thread |= owner->key.tid != TALLY_NONE;
	}
	VECTOR_EACH(number, &rows.listing.shown)
		add_entry(&rows, *number);
	if (!writer->is_json && !writer->rows)
		add_headings_alone(&rows);
	listing_free(&rows.listing);
	return true;
}
