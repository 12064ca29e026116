/* The left-aligned lists: symbols with their addresses, the call graph, files and lines. */
#include <inttypes.h>
#include <sys/param.h>

#include "report/profile/escape.h"
#include "report/profile/nearest_names.h"
#include "report/style/short_names.h"
#include "report/table/number_columns.h"
#include "report/table/owner_columns.h"

#define SELF_MARK " [self]"

enum {
	ADDRESS_WIDTH = 9,
	LOCATION_WIDTH = 28,
	PATH_WIDTH = 25,
	RULE_WIDTH = 79,
};

struct list {
	struct listing listing;
	figure_list figures;
	struct buffer page;
	int address_digits; /* 0 if addresses are not shown */
	bool locations, images, applications;
	size_t image_width, application_width;
	struct amount *main_sums, *nested_sums; /* for -a */
};

static void suggest_names(struct profile *profile)
{
	AUTO(buffer_free) struct buffer advice = { 0 };

	nearest_names_add(profile, &advice);
	profile_note(profile, "No symbol passes -i and -e. %s.", buffer_text(&advice));
}

void listing_begin_text(struct listing *listing, const struct report *report, struct buffer *page)
{
	const struct report_options *options = report->options;

	listing_build(listing, report, false);
	if (report->before && !options->significant_only && !options->error_bars)
		profile_fact(report->profile, "%zu of %zu rows changed by more than noise%s",
			     listing->significant_count, listing->tested_count,
			     listing->significant_count ? "; --significant lists them." : ".");
	else if (options->significant_only && !listing->significant_count)
		profile_fact(report->profile, "No row changed by more than noise.");
	else if (!listing->shown.count && options->settings.threshold > 0)
		profile_note(report->profile, "No row reaches the threshold: try a lower -t.");
	else if (!listing->shown.count && report->profile->request.reads.every_symbol)
		suggest_names(report->profile);
	if (options->no_header)
		return;
	report_add_answer(report, page);
	profile_add_preamble(report->profile, "", page);
	report_add_old_facts(report, page);
}

/* On a terminal a column of paths is as narrow as they allow, which leaves more room for names. */
static void fit_path(const struct report *report, const char *path, size_t *width)
{
	const size_t screen = report->options->style.width;
	const size_t most = screen / (report->before ? 5 : 4);

	if (screen && path)
		*width = MAX(*width, MIN(name_columns(report_path(report, path)) + 2, most));
}

static void add_path(struct list *list, const char *path, size_t width)
{
	const struct report *report = list->listing.report;
	AUTO(buffer_free) struct buffer fitted = { 0 };

	path = report_path(report, path);
	if (report->options->style.width && !report->options->long_filenames) {
		name_add_fitted(&fitted, path, width - 1);
		path = buffer_text(&fitted);
	}
	escape_field(&list->page, path, width);
}

static void fit_row(struct list *list, uint32_t number)
{
	const struct row *row = listing_row(&list->listing, number);

	list->images |= row->key.image != row->key.application;
	fit_path(list->listing.report, row->key.image, &list->image_width);
	fit_path(list->listing.report, row->key.application, &list->application_width);
	if (list->address_digits && row_address(row) > UINT32_MAX)
		list->address_digits = 16;
}

/* The columns that a row needs besides its figures. */
static size_t other_columns(const struct list *list)
{
	const struct report *report = list->listing.report;
	AUTO(buffer_free) struct buffer owners = { 0 };

	owner_add_columns(report, NULL, false, &owners);
	return owners.size + (list->address_digits ? (size_t)list->address_digits + 1 : 0) +
	       (list->locations ? LOCATION_WIDTH : 0) + (list->images ? list->image_width : 0) +
	       (list->applications ? list->application_width : 0) +
	       (report->grouping->nests_calls ? strlen("  " SELF_MARK) : 0) + LEAST_NAME_COLUMNS;
}

static void choose_fields(struct list *list)
{
	const struct listing *listing = &list->listing;
	const struct report_options *options = listing->report->options;

	figures_choose(listing, &list->figures);
	list->address_digits = options->show_address ? 8 : 0;
	list->locations = options->debug_info || listing->report->grouping->by_line;
	list->applications = listing->several_applications;
	list->image_width = list->application_width =
		options->style.width ? sizeof "image name" : PATH_WIDTH;
	VECTOR_EACH(number, &listing->shown) {
		fit_row(list, *number);
		VECTOR_EACH(nested, &listing_row(listing, *number)->nested)
			fit_row(list, *nested);
	}
	figures_fit(listing, &list->figures, other_columns(list));
}

static void add_rule(struct list *list)
{
	memset(buffer_extend(&list->page, RULE_WIDTH), '-', RULE_WIDTH);
	buffer_add_byte(&list->page, '\n');
}

static void end_line(struct buffer *page)
{
	while (page->bytes[page->size - 1] == ' ')
		page->size--;
	buffer_add_byte(page, '\n');
}

static void add_headings(struct list *list)
{
	const struct grouping *grouping = list->listing.report->grouping;
	struct buffer *page = &list->page;

	if (list->address_digits)
		escape_field(page, "vma", ADDRESS_WIDTH);
	VECTOR_EACH(figure, &list->figures)
		escape_field(page, figure->heading, figure->width);
	owner_add_columns(list->listing.report, NULL, grouping->only_owners, page);
	if (grouping->only_owners) {
		end_line(page);
		return;
	}
	if (list->locations)
		escape_field(page, "linenr info", LOCATION_WIDTH);
	if (list->images)
		escape_field(page, "image name", list->image_width);
	if (list->applications)
		escape_field(page, "app name", list->application_width);
	buffer_add_text(page,
			grouping->by_file && !grouping->by_line ? "file name\n" : "symbol name\n");
}

static void add_figures(struct list *list, uint32_t row, struct amount *sums)
{
	const struct amount *amounts = listing_amounts(&list->listing, row);

	for (size_t column = 0; column < list->listing.column_count; column++) {
		sums[column].samples += amounts[column].samples;
		sums[column].weight += amounts[column].weight;
	}
	const struct terminal_style *style = &list->listing.report->options->style;
	const size_t start = list->page.size;

	VECTOR_EACH(figure, &list->figures)
		escape_field(&list->page, figure_text(&list->listing, figure, row, sums).text,
			     figure->width);
	if (style->colour)
		terminal_style_paint(style, listing_tone(&list->listing, row), &list->page, start);
}

static void add_location(struct list *list, const struct row *row)
{
	const struct source_line source = row_source(row);
	AUTO_FREE char *text =
		source.file ? xasprintf("%s:%" PRIu32,
					report_path(list->listing.report, source.file), source.line)
			    : NULL;

	escape_field(&list->page, text ?: NO_LOCATION, LOCATION_WIDTH);
}

static void add_names(struct list *list, const struct row *row)
{
	const struct report *report = list->listing.report;

	if (list->images)
		add_path(list, row->key.image, list->image_width);
	if (list->applications)
		add_path(list, row->key.application, list->application_width);
	struct terminal_style style = report->options->style;

	if (report->options->long_filenames)
		style.width = 0;
	else if (row->key.role == ROW_SELF && style.width > strlen(SELF_MARK))
		style.width -= strlen(SELF_MARK);
	terminal_style_add_name(&style, row_name(row) ?: row->key.file ?: NO_LOCATION, &list->page);
	if (row->key.role == ROW_SELF)
		buffer_add_text(&list->page, SELF_MARK);
}

static void add_row(struct list *list, uint32_t number)
{
	const struct report *report = list->listing.report;
	const struct row *row = listing_row(&list->listing, number);
	struct buffer *page = &list->page;

	if (row_is_nested(row))
		buffer_add_text(page, "  ");
	if (list->address_digits)
		buffer_printf(page, "%0*" PRIx64 " ", list->address_digits, row_address(row));
	add_figures(list, number, row_is_nested(row) ? list->nested_sums : list->main_sums);
	if (report->options->settings.by && row->key.role != ROW_ADDRESS)
		owner_add_columns(report, listing_owner(&list->listing, row->key.part),
				  report->grouping->only_owners, page);
	if (list->locations)
		add_location(list, row);
	if (row->key.role != ROW_ADDRESS && !report->grouping->only_owners)
		add_names(list, row);
	end_line(page);
}

static void add_nested(struct list *list, const row_list *nested, bool callers)
{
	memset(list->nested_sums, 0, list->listing.column_count * sizeof *list->nested_sums);
	VECTOR_EACH(number, nested)
		if ((listing_row(&list->listing, *number)->key.role == ROW_CALLER) == callers)
			add_row(list, *number);
}

bool listing_write_text(const struct report *report, FILE *out, struct error *err)
{
	const bool ruled = report->grouping->nests_calls;
	struct list list = { 0 };

	(void)err;
	listing_begin_text(&list.listing, report, &list.page);
	choose_fields(&list);
	AUTO_FREE struct amount *sums = xcalloc(2 * list.listing.column_count + 1, sizeof *sums);

	list.main_sums = sums;
	list.nested_sums = sums + list.listing.column_count;
	if (!report->options->no_header)
		add_headings(&list);
	if (ruled)
		add_rule(&list);
	VECTOR_EACH(number, &list.listing.shown) {
		const row_list *nested = &listing_row(&list.listing, *number)->nested;

		add_nested(&list, nested, true);
		add_row(&list, *number);
		add_nested(&list, nested, false);
		if (ruled)
			add_rule(&list);
		flush_buffer(&list.page, out);
	}
	flush_buffer(&list.page, out);
	buffer_free(&list.page);
	VECTOR_FREE(&list.figures);
	listing_free(&list.listing);
	return true;
}
