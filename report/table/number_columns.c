#include "report/table/number_columns.h"

#include <inttypes.h>
#include <math.h>
#include <stdarg.h>

#include "lib/config/wall_clock.h"
#include "report/compare/answer.h"
#include "report/compare/compare.h"
#include "report/profile/escape.h"

static bool compares_amounts(const struct listing *listing)
{
	const struct comparison *comparison = listing->report->comparison;

	return comparison && comparison->basis != BASIS_SHARE;
}

/* A sample of elapsed time is a millisecond. */
static const char *unit_of(const struct listing *listing, size_t column)
{
	const struct profile *profile = listing->report->profile;
	const size_t event = listing->by_event || listing->report->before
				     ? column
				     : profile->columns.items[column].event;
	const char *name = profile->events.items[event].event->name;

	return !strcmp(name, WALL_CLOCK) || !strcmp(name, WAKER_CLOCK) ? "ms" : "samples";
}

void figures_choose(const struct listing *listing, figure_list *figures)
{
	const struct report_options *options = listing->report->options;
	const bool compares = listing->report->before;

	for (size_t i = 0; i < listing->column_count; i++) {
		VECTOR_PUSH(figures, (struct figure){ FIGURE_SAMPLES, i, unit_of(listing, i), 9 });
		if (options->accumulated)
			VECTOR_PUSH(figures, (struct figure){ FIGURE_RUNNING_SAMPLES, i,
							      "cum. samples", 14 });
		VECTOR_PUSH(figures, (struct figure){ FIGURE_PERCENT, i, "%", 9 });
		if (options->accumulated)
			VECTOR_PUSH(figures,
				    (struct figure){ FIGURE_RUNNING_PERCENT, i, "cum. %", 11 });
		if (options->error_bars)
			VECTOR_PUSH(figures, (struct figure){ FIGURE_ERROR, i, "+/- %", 9 });
		if (compares)
			VECTOR_PUSH(figures, (struct figure){ FIGURE_CHANGE, i, "diff %", 10 });
		if (!compares_amounts(listing))
			continue;
		VECTOR_PUSH(figures, (struct figure){ FIGURE_BEFORE, i, "before", 8 });
		VECTOR_PUSH(figures, (struct figure){ FIGURE_DIFFERENCE, i, "change", 9 });
		VECTOR_PUSH(figures, (struct figure){ FIGURE_INTERVAL, i, "interval %", 12 });
	}
	if (options->ratio)
		VECTOR_PUSH(figures,
			    (struct figure){ FIGURE_RATIO, listing->column_count, "ratio", 9 });
	if (compares_amounts(listing))
		VECTOR_PUSH(figures,
			    (struct figure){ FIGURE_VERDICT, listing->column_count, "verdict", 8 });
	else if (compares && options->error_bars)
		VECTOR_PUSH(figures,
			    (struct figure){ FIGURE_VERDICT, listing->column_count, "change", 8 });
}

void figures_fit(const struct listing *listing, figure_list *figures, size_t other_columns)
{
	static const enum figure_kind least_useful[] = { FIGURE_SAMPLES, FIGURE_PERCENT,
							 FIGURE_BEFORE, FIGURE_CHANGE,
							 FIGURE_INTERVAL };
	const size_t screen = listing->report->options->style.width;

	for (size_t i = 0; screen && compares_amounts(listing) && i < COUNT_OF(least_useful); i++) {
		size_t width = other_columns, kept = 0;

		VECTOR_EACH(figure, figures)
			width += figure->width;
		if (width <= screen)
			return;
		VECTOR_EACH(figure, figures)
			if (figure->kind != least_useful[i])
				figures->items[kept++] = *figure;
		figures->count = kept;
	}
}

/* Wilson's score interval, which stays honest for rows with few samples. */
struct interval figure_interval(const struct amount *amount, const struct amount *base)
{
	const double z = 1.959964, n = (double)base->samples;
	const double share = fmin(percent_of(amount->weight, base->weight) / 100, 1);
	const double middle = (share * n + z * z / 2) / (n + z * z);
	const double reach = z * sqrt(share * (1 - share) * n + z * z / 4) / (n + z * z);

	return (struct interval){ 100 * fmax(middle - reach, 0), 100 * fmin(middle + reach, 1) };
}

double figure_ratio(const struct listing *listing, uint32_t row)
{
	const struct profile_event *events = listing->report->profile->events.items;
	const struct amount *amounts = listing_amounts(listing, row);

	if (!amounts[0].period || !events[1].samples)
		return NAN;
	return (double)amounts[1].period * events[1].scale /
	       ((double)amounts[0].period * events[0].scale);
}

PRINTF_LIKE(1, 2) static struct figure_text text_of(const char *format, ...)
{
	struct figure_text result;
	va_list args;

	va_start(args, format);
	vsnprintf(result.text, sizeof result.text, format, args);
	va_end(args);
	return result;
}

/* An old side that no sample matched still shows that all is new, if it counted the event. */
static bool has_baseline(const struct listing *listing, size_t column)
{
	const struct report *report = listing->report;

	if (report->before->samples.count)
		return listing->totals[listing->column_count + column].samples;
	return compare_event(report->before, report->profile, (uint32_t)column) != TALLY_NONE;
}

static struct figure_text change_text(const struct listing *listing, uint32_t row, size_t column)
{
	const struct amount *amounts = listing_amounts(listing, row);
	const struct amount *base = listing_base(listing, row);
	const size_t old = listing->column_count + column;
	const double change =
		compares_amounts(listing)
			? listing_changes(listing, row)[column].percent
			: compare_change(percent_of(amounts[old].weight, base[old].weight),
					 percent_of(amounts[column].weight, base[column].weight));

	if (!has_baseline(listing, column) || isnan(change))
		return text_of("n/a");
	if (isinf(change))
		return text_of("+++");
	if (change == 0)
		return text_of("%7d", 0);
	if (compares_amounts(listing))
		return text_of("%+.1f", change);
	return fabs(change) <= 0.001 ? text_of("%+7.1e", change) : text_of("%+7.4f", change);
}

static struct figure_text column_text(const struct listing *listing, const struct figure *figure,
				      uint32_t row, const struct amount *running)
{
	const size_t column = figure->column;
	const struct amount *amount = listing_amounts(listing, row) + column;
	const struct amount *base = listing_base(listing, row) + column;
	struct interval interval;

	if (listing_is_gone(listing, row))
		return figure->kind == FIGURE_SAMPLES
			       ? text_of("%" PRIu64, amount[listing->column_count].samples)
			       : text_of("---");
	switch (figure->kind) {
	case FIGURE_SAMPLES:
		return text_of("%" PRIu64, amount->samples);
	case FIGURE_RUNNING_SAMPLES:
		return text_of("%" PRIu64, running[column].samples);
	case FIGURE_PERCENT:
		return text_of("%s", percent_text(percent_of(amount->weight, base->weight)).text);
	case FIGURE_RUNNING_PERCENT:
		return text_of("%s",
			       percent_text(percent_of(running[column].weight, base->weight)).text);
	case FIGURE_ERROR:
		interval = figure_interval(amount, base);
		return text_of("%s", percent_text((interval.high - interval.low) / 2).text);
	default:
		return change_text(listing, row, column);
	}
}

static struct answer_text amount_text(const struct listing *listing, const struct figure *figure,
				      uint32_t row)
{
	const struct change *change = listing_changes(listing, row) + figure->column;
	const bool is_time =
		comparison_is_time(listing->report->comparison, (uint32_t)figure->column);

	if (figure->kind == FIGURE_BEFORE)
		return answer_amount(change->before, is_time);
	return figure->kind == FIGURE_DIFFERENCE
		       ? answer_difference(change->after - change->before, is_time)
		       : answer_interval(change);
}

/* Of several events, the first that has changed speaks for the row. */
static const char *verdict_text(const struct listing *listing, uint32_t row)
{
	const struct change *changes = listing_changes(listing, row);

	if (!compares_amounts(listing))
		return listing_row(listing, row)->significant ? "real" : "noise";
	for (size_t column = 0; column < listing->column_count; column++)
		if (change_is_real(&changes[column]))
			return verdict_word(changes[column].verdict);
	return verdict_word(changes[listing->report->comparison->leading_event].verdict);
}

struct figure_text figure_text(const struct listing *listing, const struct figure *figure,
			       uint32_t row, const struct amount *running)
{
	if (figure->kind == FIGURE_VERDICT)
		return text_of("%s", verdict_text(listing, row));
	if (figure->kind >= FIGURE_BEFORE && figure->kind <= FIGURE_INTERVAL)
		return text_of("%s", amount_text(listing, figure, row).text);
	if (figure->kind != FIGURE_RATIO)
		return column_text(listing, figure, row, running);
	const double ratio = figure_ratio(listing, row);

	if (isnan(ratio))
		return text_of("%7s", "-");
	return ratio > 0 && ratio < 0.01 ? text_of("%.2e", ratio) : text_of("%7.4f", ratio);
}
