/* The image summary: applications, and under each the images that it spent its time in. */
#include "report/profile/escape.h"
#include "report/table/grouping.h"
#include "report/table/number_columns.h"
#include "report/views/view.h"

enum {
	TAB_COLUMNS = 8
};

struct summary {
	struct listing listing;
	figure_list figures;
	struct buffer page;
};

static void count_samples(struct grouper *grouper)
{
	while (grouper_next(grouper)) {
		struct row_key key = grouper_main_key(grouper);

		key.parent =
			grouper_count(grouper, grouper_row(grouper, &key, TALLY_NONE, TALLY_NONE));
		key.role = ROW_IMAGE;
		key.image = grouper_path(grouper, grouper->sample->leaf.image);
		grouper_count(grouper, grouper_row(grouper, &key, TALLY_NONE, key.parent));
	}
}

/* Cells are right-aligned, and each is followed by a bar or a space. */
static int cell_width(const struct figure *figure)
{
	if (figure->kind == FIGURE_INTERVAL)
		return 11;
	return figure->kind == FIGURE_SAMPLES || figure->kind == FIGURE_CHANGE ? 9 : 7;
}

static int column_width(const struct summary *summary, size_t column)
{
	int width = 0;

	VECTOR_EACH(figure, &summary->figures)
		width += figure->column == column ? cell_width(figure) + 1 : 0;
	return width;
}

static void add_label(struct buffer *page, const char *label, int width)
{
	AUTO(buffer_free) struct buffer safe = { 0 };

	text_add_printable(&safe, label);
	const char *text = buffer_text(&safe);
	int kept = width - 3;

	if (safe.size <= (size_t)width) {
		buffer_printf(page, "%*s|", width, text);
		return;
	}
	while ((text[kept] & 0xc0) == 0x80)
		kept--;
	buffer_printf(page, "%.*s...|", kept, text);
}

static void add_headings(struct summary *summary, const char *indent)
{
	const struct report *report = summary->listing.report;
	struct buffer *page = &summary->page;
	size_t width = 0;

	if (report->options->no_header)
		return;
	buffer_add_text(page, indent);
	for (size_t column = 0; column < summary->listing.column_count; column++)
		add_label(page, report->profile->columns.items[column].label,
			  column_width(summary, column) - 1);
	buffer_printf(page, "\n%s", indent);
	VECTOR_EACH(figure, &summary->figures) {
		buffer_printf(page, "%*s|", cell_width(figure), figure->heading);
		width += (size_t)cell_width(figure) + 1;
	}
	buffer_printf(page, "\n%s", indent);
	memset(buffer_extend(page, width), '-', width);
	buffer_add_byte(page, '\n');
}

static void add_row(struct summary *summary, uint32_t row, const char *indent)
{
	const struct listing *listing = &summary->listing;
	const struct row_key *key = &listing_row(listing, row)->key;

	buffer_add_text(&summary->page, indent);
	VECTOR_EACH(figure, &summary->figures)
		buffer_printf(&summary->page, "%*s ", cell_width(figure),
			      figure_text(listing, figure, row, NULL).text);
	text_add_printable(&summary->page,
			   report_path(listing->report, key->image ?: key->application));
	buffer_add_byte(&summary->page, '\n');
}

static bool has_dependents(const struct listing *listing, const struct row *application)
{
	VECTOR_EACH(image, &application->nested)
		if (listing_row(listing, *image)->key.image != application->key.application)
			return true;
	return false;
}

static bool write_text(const struct report *report, FILE *out, struct error *err)
{
	struct summary summary = { 0 };

	(void)err;
	listing_begin_text(&summary.listing, report, &summary.page);
	figures_choose(&summary.listing, &summary.figures);
	figures_fit(&summary.listing, &summary.figures, TAB_COLUMNS + LEAST_NAME_COLUMNS);
	add_headings(&summary, "");
	VECTOR_EACH(number, &summary.listing.shown) {
		const struct row *application = listing_row(&summary.listing, *number);

		add_row(&summary, *number, "");
		if (!has_dependents(&summary.listing, application))
			continue;
		add_headings(&summary, "\t");
		VECTOR_EACH(image, &application->nested)
			add_row(&summary, *image, "\t");
		flush_buffer(&summary.page, out);
	}
	flush_buffer(&summary.page, out);
	buffer_free(&summary.page);
	VECTOR_FREE(&summary.figures);
	listing_free(&summary.listing);
	return true;
}

const struct view summary_view = {
	.reads = { .samples = true },
	.grouping = &(const struct grouping){ count_samples, .nests_images = true },
	.write_text = write_text,
	.write_records = listing_write_records,
	.add_stacks = sample_stacks_add,
};
