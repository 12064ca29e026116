/*
 * Orders the rows that tree_rows.c counts, folds their chains and writes them. The rows are sums,
 * which the listing neither cuts nor sorts.
 */
#include "report/views/tree.h"

#include <inttypes.h>
#include <math.h>
#include <sys/param.h>

#include "report/profile/escape.h"
#include "report/profile/nearest_names.h"
#include "report/views/tree_rows.h"

enum {
	SELF_WIDTH = 9
};

/* In a comparison, the larger of its two shares. */
static double heat_of(const struct listing *listing, uint32_t row)
{
	const size_t old = listing->column_count;
	const double now = listing_percent(listing, row);

	return listing->report->before
		       ? fmax(now, percent_of(listing_amounts(listing, row)[old].weight,
					      listing->totals[old].weight))
		       : now;
}

static const char *name_of(const struct listing *listing, uint32_t number)
{
	const struct row *row = listing_row(listing, number);

	return row_name(row) ?: report_path(listing->report, row->key.application);
}

static int compare_siblings(const void *left, const void *right, void *listing)
{
	const uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;

	return COMPARE(heat_of(listing, b), heat_of(listing, a))
		       ?: strcmp(name_of(listing, a), name_of(listing, b)) ?: COMPARE(a, b);
}

/* Puts each row that passes the threshold among its parent's nested rows, or among the roots. */
static void link_rows(struct listing *listing, row_list *roots)
{
	const double threshold = listing->report->options->settings.threshold;

	for (uint32_t number = 0; number < listing->rows.count; number++) {
		const struct row_key *key = &listing_row(listing, number)->key;
		row_list *siblings = key->parent == TALLY_NONE
					     ? roots
					     : &listing_row(listing, key->parent)->nested;

		if (key->role == ROW_INCLUSIVE && heat_of(listing, number) >= threshold)
			VECTOR_PUSH(siblings, number);
	}
}

static bool has_one_way_on(const struct listing *listing, uint32_t number)
{
	const row_list *children = &listing_row(listing, number)->nested;

	return children->count == 1 && !memcmp(listing_amounts(listing, number),
					       listing_amounts(listing, children->items[0]),
					       listing_width(listing) * sizeof(struct amount));
}

/* It recurses as deep as the stacks are, and their depth is limited. */
static void add_nodes(struct tree *tree, row_list *siblings, uint32_t depth, uint32_t indent)
{
	struct listing *listing = &tree->listing;
	const size_t top = listing->report->options->top;

	if (siblings->count > 1)
		qsort_r(siblings->items, siblings->count, sizeof *siblings->items, compare_siblings,
			listing);
	for (size_t i = 0; i < siblings->count && (!top || i < top); i++) {
		const uint32_t row = siblings->items[i];
		const bool folded = has_one_way_on(listing, row);

		VECTOR_PUSH(&tree->nodes, (struct tree_node){ row, depth, indent, folded });
		add_nodes(tree, &listing_row(listing, row)->nested, depth + 1, indent + !folded);
	}
}

void tree_build(struct tree *tree, const struct report *report)
{
	AUTO_VECTOR row_list roots = { 0 };
	AUTO(buffer_free) struct buffer advice = { 0 };

	*tree = (struct tree){ 0 };
	const bool has_calls = tree_rows_build(&tree->listing, report);

	link_rows(&tree->listing, &roots);
	add_nodes(tree, &roots, 0, 0);
	if (tree->nodes.count)
		return;
	if (has_calls)
		buffer_add_text(&advice, "Try a lower -t");
	else
		nearest_names_add(report->profile, &advice);
	profile_note(report->profile, "The tree is empty. %s.", buffer_text(&advice));
}

void tree_free(struct tree *tree)
{
	listing_free(&tree->listing);
	VECTOR_FREE(&tree->nodes);
}

const char *tree_name(const struct tree *tree, const struct tree_node *node)
{
	return name_of(&tree->listing, node->row);
}

char *tree_chain_name(const struct tree *tree, const struct tree_node *last)
{
	const struct tree_node *node = last;
	struct buffer chain = { 0 };

	while (node > tree->nodes.items && node[-1].folded)
		node--;
	for (; node <= last; node++)
		buffer_printf(&chain, "%s%s", tree_name(tree, node), node < last ? " > " : "");
	return buffer_take_text(&chain);
}

double tree_self_percent(const struct tree *tree, const struct tree_node *node)
{
	const uint32_t self = listing_row(&tree->listing, node->row)->self;

	return self == TALLY_NONE ? 0 : listing_percent(&tree->listing, self);
}

static void add_line(const struct tree *tree, const struct tree_node *node,
		     const figure_list *figures, struct buffer *page)
{
	const struct terminal_style *style = &tree->listing.report->options->style;
	const size_t start = page->size;
	const size_t indent = style->width ? MIN(node->indent, style->width / 6) : node->indent;
	AUTO_FREE char *name = tree_chain_name(tree, node);

	VECTOR_EACH(figure, figures)
		escape_field(page, figure_text(&tree->listing, figure, node->row, NULL).text,
			     figure->width);
	terminal_style_paint(style, listing_tone(&tree->listing, node->row), page, start);
	escape_field(page, percent_text(tree_self_percent(tree, node)).text, SELF_WIDTH);
	buffer_printf(page, "%*s", (int)(2 * indent), "");
	/* Past the room that a terminal has for indentation, a number gives the level. */
	if (indent < node->indent)
		buffer_printf(page, "[%" PRIu32 "] ", node->indent);
	terminal_style_add_name(style, name, page);
	buffer_add_byte(page, '\n');
}

static bool write_text(const struct report *report, FILE *out, struct error *err)
{
	AUTO(buffer_free) struct buffer page = { 0 };
	AUTO_VECTOR figure_list figures = { 0 };
	AUTO(tree_free) struct tree tree;

	(void)err;
	tree_build(&tree, report);
	figures_choose(&tree.listing, &figures);
	figures_fit(&tree.listing, &figures,
		    SELF_WIDTH + report->options->style.width / 3 + LEAST_NAME_COLUMNS);
	if (!report->options->no_header) {
		report_add_answer(report, &page);
		profile_add_preamble(report->profile, "", &page);
		report_add_old_facts(report, &page);
		VECTOR_EACH(figure, &figures)
			escape_field(&page,
				     figure->kind == FIGURE_PERCENT ? "total %" : figure->heading,
				     figure->width);
		escape_field(&page, "self %", SELF_WIDTH);
		buffer_add_text(&page, "symbol name\n");
	}
	VECTOR_EACH(node, &tree.nodes) {
		if (!node->folded)
			add_line(&tree, node, &figures, &page);
		flush_buffer(&page, out);
	}
	flush_buffer(&page, out);
	return true;
}

/* Sums the listing's columns that belong to one event. */
static struct amount event_amount(const struct listing *listing, const struct amount *amounts,
				  uint32_t event)
{
	const struct report *report = listing->report;
	struct amount sum = { 0 };

	for (size_t i = 0; amounts && i < listing->column_count; i++) {
		if ((report->before ? i : report->profile->columns.items[i].event) != event)
			continue;
		sum.samples += amounts[i].samples;
		sum.weight += amounts[i].weight;
		sum.period += amounts[i].period;
	}
	return sum;
}

enum measure {
	MEASURE_SAMPLES,
	MEASURE_AMOUNT,
	MEASURE_PERCENT
};

static void add_list(struct record_writer *writer, const struct listing *listing, const char *key,
		     const struct amount *amounts, enum measure measure)
{
	record_begin_list(writer, key);
	for (uint32_t event = 0; event < writer->report->profile->events.count; event++) {
		const struct amount sum = event_amount(listing, amounts, event);

		if (measure == MEASURE_PERCENT)
			record_real(
				writer, NULL,
				percent_of(sum.weight,
					   event_amount(listing, listing->totals, event).weight));
		else
			record_number(writer, NULL,
				      measure == MEASURE_SAMPLES ? sum.samples : sum.period);
	}
	record_end_list(writer);
}

static bool write_records(struct record_writer *writer, struct error *err)
{
	AUTO(tree_free) struct tree tree;
	const struct listing *listing = &tree.listing;

	(void)err;
	tree_build(&tree, writer->report);
	VECTOR_EACH(node, &tree.nodes) {
		const struct row *row = listing_row(listing, node->row);
		const struct amount *total = listing_amounts(listing, node->row);

		record_begin_row(writer);
		record_number(writer, "depth", node->depth);
		record_text(writer, "app", row->key.application);
		record_text(writer, "image", row->key.image);
		record_text(writer, "symbol", row_name(row));
		add_list(writer, listing, "samples", total, MEASURE_SAMPLES);
		add_list(writer, listing, "percent", total, MEASURE_PERCENT);
		add_list(writer, listing, "self",
			 row->self == TALLY_NONE ? NULL : listing_amounts(listing, row->self),
			 MEASURE_SAMPLES);
		if (writer->is_json)
			add_list(writer, listing, "amount", total, MEASURE_AMOUNT);
		if (writer->report->before) {
			add_list(writer, listing, "before", total + listing->column_count,
				 MEASURE_SAMPLES);
			record_changes(writer, listing_changes(listing, node->row),
				       listing->column_count);
		}
		record_end_row(writer);
	}
	return true;
}

static bool check(const struct report_options *options, bool tabular, struct error *err)
{
	if (!tabular)
		return fail(err,
			    "--tree is for text, json and csv: other formats have whole stacks "
			    "without it");
	if (options->settings.by)
		return fail(err, "--tree is not divided: select with thread: or command:");
	if (options->sort_asked || options->accumulated || options->significant_only ||
	    options->has_gate)
		return fail(err, "--sort, --accumulated, --significant and --fail-above are for "
				 "lists: use --inclusive in place of --tree");
	return true;
}

const struct view tree_view = {
	.option = { 0, "tree", NULL, "draw the call tree; with -i, from those functions down" },
	.check = check,
	.reads = { .samples = true, .symbols = true, .stacks = true },
	.grouping = &tree_grouping,
	.has_fixed_order = true,
	.write_text = write_text,
	.write_records = write_records,
};
