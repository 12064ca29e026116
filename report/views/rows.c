/* A listing as JSON or CSV. JSON nests addresses, callers and callees; CSV gives each a line. */
#include <inttypes.h>

#include "report/profile/escape.h"
#include "report/table/figures.h"
#include "report/table/sheet.h"
#include "report/views/views.h"

struct rows {
	struct listing listing;
	struct sheet sheet;
	const struct report_options *options;
	bool by_cpu, by_process, by_thread;
};

static void add_id(struct sheet *sheet, const char *key, uint32_t id, bool has_column)
{
	if (id != TALLY_NONE)
		sheet_number(sheet, key, id);
	else if (has_column && !sheet->json)
		sheet_text(sheet, key, NULL);
}

static void add_parent(struct rows *rows, const struct row *row)
{
	const char *symbol = row->key.symbol;
	const size_t length = clone_parent_length(symbol);

	if (!symbol[length])
		return;
	AUTO_FREE char *parent = xstrndup(symbol, length);
	AUTO_FREE char *name = demangle(parent, row->profile->request.settings->demangle);

	sheet_text(&rows->sheet, "clone_of", name);
}

static void add_identity(struct rows *rows, const struct row *row)
{
	struct sheet *sheet = &rows->sheet;

	if (row->key.application)
		sheet_text(sheet, "app", row->key.application);
	sheet_text(sheet, "image", row->key.image);
	if (row->key.symbol)
		sheet_text(sheet, "symbol", row_name(row));
	if (row->key.symbol && sheet->json)
		add_parent(rows, row);
	add_id(sheet, "cpu", row->key.part.cpu, rows->by_cpu);
	add_id(sheet, "tgid", row->key.part.tgid, rows->by_process);
	add_id(sheet, "tid", row->key.part.tid, rows->by_thread);
}

static void add_place(struct rows *rows, const struct row *row)
{
	const enum view view = rows->options->view;
	struct sheet *sheet = &rows->sheet;

	if (rows->options->show_address) {
		AUTO_FREE char *address = xasprintf("0x%" PRIx64, row_address(row));

		sheet_text(sheet, "address", address);
	}
	if (view != VIEW_FILES && view != VIEW_LINES && !rows->options->debug_info)
		return;
	const struct source_line source = row_source(row);

	sheet_text(sheet, "file", source.file ?: NO_LOCATION);
	if (view != VIEW_FILES)
		sheet_number(sheet, "line", source.line);
}

static void add_samples(struct rows *rows, const char *key, const struct amount *amounts)
{
	sheet_begin_list(&rows->sheet, key);
	for (size_t event = 0; event < rows->listing.column_count; event++)
		sheet_number(&rows->sheet, NULL, amounts[event].samples);
	sheet_end_list(&rows->sheet);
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
	sheet_begin_list(&rows->sheet, key);
	for (size_t event = 0; event < rows->listing.column_count; event++)
		sheet_real(&rows->sheet, NULL, measure(&amounts[event], &totals[event]));
	sheet_end_list(&rows->sheet);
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
		sheet_real(&rows->sheet, "ratio", figure_ratio(listing, row));
	if (!listing->report->before)
		return;
	add_samples(rows, "before", amounts + old);
	add_shares(rows, "before_percent", amounts + old, totals + old, share);
	sheet_flag(&rows->sheet, "significant", listing_row(listing, row)->significant);
}

static void add_nested(struct rows *rows, const char *key, const struct row *parent,
		       enum row_role role)
{
	sheet_begin_list(&rows->sheet, key);
	VECTOR_EACH(number, &parent->nested) {
		const struct row *row = listing_row(&rows->listing, *number);

		if (row->key.role != role)
			continue;
		sheet_begin_object(&rows->sheet);
		if (role != ROW_ADDRESS) {
			sheet_text(&rows->sheet, "image", row->key.image);
			sheet_text(&rows->sheet, "symbol", row_name(row));
		}
		add_place(rows, row);
		add_figures(rows, *number);
		sheet_end_object(&rows->sheet);
	}
	sheet_end_list(&rows->sheet);
}

static void add_row(struct rows *rows, uint32_t number)
{
	const struct row *row = listing_row(&rows->listing, number);

	sheet_begin_row(&rows->sheet);
	add_identity(rows, row);
	add_place(rows, row);
	add_figures(rows, number);
	if (rows->sheet.json && rows->options->details)
		add_nested(rows, "details", row, ROW_ADDRESS);
	if (rows->options->view == VIEW_CALL_GRAPH) {
		add_samples(rows, "total", listing_amounts(&rows->listing, row->inclusive));
		add_nested(rows, "callers", row, ROW_CALLER);
		add_nested(rows, "callees", row, ROW_CALLEE);
	}
	sheet_end_row(&rows->sheet);
}

/* One CSV line of a symbol's entry in the call graph. */
static void add_relation(struct rows *rows, const struct row *entry, const char *relation,
			 uint32_t number)
{
	const struct row *row = listing_row(&rows->listing, number);
	const bool other = row->key.role == ROW_CALLER || row->key.role == ROW_CALLEE;

	sheet_begin_row(&rows->sheet);
	add_identity(rows, entry);
	sheet_text(&rows->sheet, "relation", relation);
	sheet_text(&rows->sheet, "other_image", other ? row->key.image : NULL);
	sheet_text(&rows->sheet, "other_symbol", other ? row_name(row) : NULL);
	add_place(rows, other ? row : entry);
	add_figures(rows, number);
	sheet_end_row(&rows->sheet);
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

	if (options->view == VIEW_CALL_GRAPH && !rows->sheet.json) {
		add_relations(rows, number);
	} else if (options->view == VIEW_SUMMARY || (options->details && !rows->sheet.json)) {
		VECTOR_EACH(nested, &listing_row(&rows->listing, number)->nested)
			add_row(rows, *nested);
	} else {
		add_row(rows, number);
	}
}

/* With no row to show, one that is not shown still tells what the headings are. */
static void add_headings_alone(struct rows *rows)
{
	const enum view view = rows->options->view;

	rows->sheet.headings_only = true;
	for (uint32_t number = 0; !rows->sheet.rows && number < rows->listing.rows.count;
	     number++) {
		const struct row *row = listing_row(&rows->listing, number);

		if (row->key.role != (view == VIEW_SUMMARY ? ROW_IMAGE : ROW_MAIN))
			continue;
		if (view == VIEW_CALL_GRAPH)
			add_relations(rows, number);
		else
			add_row(rows, number);
	}
}

bool render_rows(const struct report *report, FILE *out, struct error *err)
{
	struct rows rows = { .options = report->options };

	(void)err;
	listing_build(&rows.listing, report, true);
	TABLE_EACH(const struct row, row, &rows.listing.rows) {
		rows.by_cpu |= row->key.part.cpu != TALLY_NONE;
		rows.by_process |= row->key.part.tgid != TALLY_NONE;
		rows.by_thread |= row->key.part.tid != TALLY_NONE;
	}
	sheet_begin(&rows.sheet, report, out);
	VECTOR_EACH(number, &rows.listing.shown)
		add_entry(&rows, *number);
	if (!rows.sheet.json && !rows.sheet.rows)
		add_headings_alone(&rows);
	sheet_end(&rows.sheet);
	listing_free(&rows.listing);
	return true;
}
