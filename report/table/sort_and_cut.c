/* Which of a listing's rows are shown, and in what order. */
#include <math.h>

#include "report/profile/escape.h"
#include "report/table/listing.h"

/* A lone event may be spread over a column for each CPU or thread. */
static size_t first_event_columns(const struct listing *listing)
{
	return listing->report->profile->events.count == 1 ? listing->column_count : 1;
}

static uint64_t first_event_weight(const struct listing *listing, const struct amount *amounts)
{
	uint64_t weight = 0;

	for (size_t column = 0; column < first_event_columns(listing); column++)
		weight += amounts[column].weight;
	return weight;
}

/* A row that is gone is ranked by its old weight, since that is the figure that it shows. */
static uint64_t weight_of(const struct listing *listing, uint32_t row)
{
	const bool is_gone = listing->report->before && listing_is_gone(listing, row);
	const size_t side = is_gone ? listing->column_count : 0;

	return first_event_weight(listing, listing_amounts(listing, row) + side);
}

/* Totals and rates add up, so their rows are ranked by how much of the change each explains. */
static bool ranks_by_change(const struct listing *listing)
{
	const struct report *report = listing->report;

	return report->comparison && report->comparison->basis != BASIS_SHARE &&
	       !report->options->sort_asked;
}

static double change_explained(const struct listing *listing, uint32_t row)
{
	const struct change *change =
		listing_changes(listing, row) + listing->report->comparison->leading_event;

	return change->verdict == VERDICT_NONE ? 0 : fabs(change->after - change->before);
}

static int compare_texts(const char *a, const char *b)
{
	if (a == b)
		return 0;
	return a && b ? strcmp(a, b) : COMPARE(!a, !b);
}

static int compare_sources(const struct listing *listing, const struct row *a, const struct row *b)
{
	const struct report_options *options = listing->report->options;

	/*
	 * Source lines are compared only if they were asked for. Reading DWARF just to break a tie
	 * would be slow.
	 */
	if (a->key.application && !options->debug_info && !options->sort_by_source)
		return 0;
	const struct source_line first = row_source(a), second = row_source(b);

	return compare_texts(report_path(listing->report, first.file),
			     report_path(listing->report, second.file))
		       ?: COMPARE(first.line, second.line);
}

static int compare_by(const struct listing *listing, enum sort_key key, uint32_t first,
		      uint32_t second)
{
	const struct row *a = listing_row(listing, first), *b = listing_row(listing, second);

	switch (key) {
	case SORT_SAMPLE:
		return COMPARE(weight_of(listing, second), weight_of(listing, first));
	case SORT_IMAGE:
		return a->key.image == b->key.image
			       ? 0
			       : compare_texts(report_path(listing->report, a->key.image),
					       report_path(listing->report, b->key.image));
	case SORT_APPLICATION:
		return a->key.application == b->key.application
			       ? 0
			       : compare_texts(report_path(listing->report, a->key.application),
					       report_path(listing->report, b->key.application));
	case SORT_SYMBOL:
		return compare_texts(row_name(a), row_name(b));
	case SORT_DEBUG:
		return compare_sources(listing, a, b);
	default:
		return COMPARE(row_address(a), row_address(b));
	}
}

/* Breaks the remaining ties, so that the order never depends on how the session was stored. */
static int compare_keys(const struct listing *listing, const struct row_key *a,
			const struct row_key *b)
{
	return compare_texts(a->application, b->application)
		       ?: COMPARE(a->image != a->application, b->image != b->application)
		       ?: compare_texts(a->image, b->image)
		       ?: compare_texts(a->file, b->file)
		       ?: owner_compare(listing_owner(listing, a->part), listing_owner(listing, b->part));
}

static int compare_main(const void *a, const void *b, void *context)
{
	const struct listing *listing = context;
	const struct report_options *options = listing->report->options;
	const uint32_t first = *(const uint32_t *)a, second = *(const uint32_t *)b;
	const bool summary = listing->report->grouping->nests_images;
	int order = ranks_by_change(listing) ? COMPARE(change_explained(listing, second),
						       change_explained(listing, first))
					     : 0;

	if (summary && !order)
		order = compare_by(listing, SORT_SAMPLE, first, second);
	for (size_t i = 0; !summary && !order && i < SORT_KEY_COUNT; i++)
		order = compare_by(listing, options->sort[i], first, second);
	return order
		       ?: compare_keys(listing, &listing_row(listing, first)->key,
				       &listing_row(listing, second)->key);
}

/*
 * Addresses are in ascending order. Callers come first, lightest first, and then callees, heaviest
 * first, so that the heaviest of both are next to the symbol.
 */
static int compare_nested(const void *a, const void *b, void *context)
{
	const struct listing *listing = context;
	const uint32_t first = *(const uint32_t *)a, second = *(const uint32_t *)b;
	const struct row *one = listing_row(listing, first), *other = listing_row(listing, second);
	const bool calls = one->key.role == ROW_CALLER;

	if (one->key.role == ROW_ADDRESS)
		return COMPARE(one->key.offset, other->key.offset);
	if (one->key.role == ROW_IMAGE)
		return listing->report->options->reverse ? compare_main(b, a, context)
							 : compare_main(a, b, context);
	if (calls != (other->key.role == ROW_CALLER))
		return calls ? -1 : 1;
	return (calls ? compare_by(listing, SORT_SAMPLE, second, first)
		      : compare_by(listing, SORT_SAMPLE, first, second))
		       ?: compare_texts(row_name(one), row_name(other))
		       ?: COMPARE(one->key.role, other->key.role)
		       ?: compare_keys(listing, &one->key, &other->key);
}

static void sort_rows(struct listing *listing, row_list *rows,
		      int (*compare)(const void *, const void *, void *))
{
	if (rows->count > 1)
		qsort_r(rows->items, rows->count, sizeof *rows->items, compare, listing);
}

/* The first event's share; in a comparison, the change or else the larger of the two shares. */
static double heat_of(const struct listing *listing, uint32_t row)
{
	const struct amount *amounts = listing_amounts(listing, row), *totals = listing->totals;
	const size_t old = listing->column_count;
	const double heat = percent_of(first_event_weight(listing, amounts),
				       first_event_weight(listing, totals));

	if (ranks_by_change(listing))
		return change_explained(listing, row);
	return listing->report->before
		       ? fmax(heat, percent_of(amounts[old].weight, totals[old].weight))
		       : heat;
}

static int compare_heat(const void *a, const void *b, void *context)
{
	return COMPARE(heat_of(context, *(const uint32_t *)b),
		       heat_of(context, *(const uint32_t *)a));
}

static int compare_heat_fully(const void *a, const void *b, void *context)
{
	return compare_heat(a, b, context) ?: compare_main(a, b, context);
}

/* Names are needed only to break the ties at the cut. */
static void keep_top(struct listing *listing, size_t top)
{
	row_list *rows = &listing->shown;

	if (!top || rows->count <= top)
		return;
	sort_rows(listing, rows, compare_heat);
	while (compare_heat(&rows->items[top - 1], &rows->items[rows->count - 1], listing))
		rows->count--;
	sort_rows(listing, rows, compare_heat_fully);
	rows->count = top;
}

/* A row of one CPU or thread is measured against that, as it is in a column of its own. */
static const struct amount *threshold_base(const struct listing *listing, uint32_t number)
{
	const struct row *row = listing_row(listing, number);
	const struct row_key part = { .part = row->key.part,
				      .parent = TALLY_NONE,
				      .role = ROW_PART };

	if (row->base != TALLY_NONE)
		return listing_amounts(listing, row->base);
	const uint32_t sum = listing->by_event ? table_index(&listing->rows, &part) : TABLE_ABSENT;

	return sum == TABLE_ABSENT ? listing->totals : listing_amounts(listing, sum);
}

static bool reaches_threshold(const struct listing *listing, uint32_t row)
{
	const struct report *report = listing->report;
	const double threshold = report->options->settings.threshold;

	if (threshold == 0)
		return true;
	const struct amount *amounts = listing_amounts(listing, row);
	const struct amount *base = threshold_base(listing, row);
	const size_t columns = report->grouping->nests_images ? first_event_columns(listing)
							      : listing->column_count;

	for (size_t column = 0; column < columns; column++) {
		const size_t old = listing->column_count + column;
		double percent = percent_of(amounts[column].weight, base[column].weight);

		if (report->before)
			percent = fmax(percent, percent_of(amounts[old].weight, base[old].weight));
		if (percent >= threshold)
			return true;
	}
	return false;
}

/*
 * Drops the callers and callees below the threshold. If that would drop every caller, they all
 * stay.
 */
static void thin_relatives(const struct listing *listing, row_list *nested)
{
	bool any_caller = false;
	size_t kept = 0;

	VECTOR_EACH(row, nested)
		any_caller |= listing_row(listing, *row)->key.role == ROW_CALLER &&
			      reaches_threshold(listing, *row);
	VECTOR_EACH(row, nested) {
		const enum row_role role = listing_row(listing, *row)->key.role;

		if (role == ROW_SELF || (role == ROW_CALLER && !any_caller) ||
		    reaches_threshold(listing, *row))
			nested->items[kept++] = *row;
	}
	nested->count = kept;
}

static void choose_main_rows(struct listing *listing, const bool *changed)
{
	const struct report_options *options = listing->report->options;

	for (uint32_t number = 0; number < listing->rows.count; number++) {
		const struct row *row = listing_row(listing, number);

		if (row->key.role != ROW_MAIN ||
		    (row->profile->request.reads.every_symbol &&
		     !profile_wants_function(row->profile, row->function)))
			continue;
		listing->tested_count++;
		listing->significant_count += changed[number];
		if ((changed[number] || !options->significant_only) &&
		    reaches_threshold(listing, number))
			VECTOR_PUSH(&listing->shown, number);
	}
	keep_top(listing, options->top);
	sort_rows(listing, &listing->shown, compare_main);
	for (size_t i = 0; options->reverse && i < listing->shown.count / 2; i++) {
		uint32_t *low = &listing->shown.items[i];
		uint32_t *high = &listing->shown.items[listing->shown.count - 1 - i];
		const uint32_t swapped = *low;

		*low = *high;
		*high = swapped;
	}
}

static void choose_nested_rows(struct listing *listing)
{
	const struct report_options *options = listing->report->options;
	AUTO_FREE bool *shown = xcalloc(listing->rows.count + 1, sizeof *shown);

	VECTOR_EACH(number, &listing->shown)
		shown[*number] = true;
	for (uint32_t number = 0; number < listing->rows.count; number++) {
		const struct row *row = listing_row(listing, number);

		if (row_is_nested(row) && shown[row->key.parent] &&
		    (row->significant || !options->significant_only))
			VECTOR_PUSH(&listing_row(listing, row->key.parent)->nested, number);
	}
	VECTOR_EACH(number, &listing->shown) {
		row_list *nested = &listing_row(listing, *number)->nested;

		if (listing->report->grouping->nests_calls)
			thin_relatives(listing, nested);
		sort_rows(listing, nested, compare_nested);
	}
}

void listing_arrange(struct listing *listing)
{
	/* A main row has changed if it, or any row under it, has. */
	AUTO_FREE bool *changed = xcalloc(listing->rows.count + 1, sizeof *changed);

	for (uint32_t number = 0; number < listing->rows.count; number++) {
		const struct row *row = listing_row(listing, number);

		changed[row_is_nested(row) ? row->key.parent : number] |= row->significant;
	}
	choose_main_rows(listing, changed);
	choose_nested_rows(listing);
}
