/*
 * Times have long tails, and one slow pass can move a mean. So the histograms are compared instead:
 * at each bucket that holds a pass, the shares that were no slower are put to the exact test.
 */
#include "report/views/paths/change.h"

#include <math.h>

#include "report/compare/compare.h"

/* Passes are so many that the test would pass the drift between any two runs. */
#define LEAST_CHANGE_PERCENT 5

static uint64_t histogram_sum(const struct path_figures *figures)
{
	uint64_t sum = 0;

	for (size_t i = 0; i < PATH_BUCKETS; i++)
		sum += figures->histogram[i];
	return sum;
}

static double chance_of(const struct path_figures *before, const struct path_figures *after)
{
	const uint64_t old_total = histogram_sum(before), new_total = histogram_sum(after);
	uint64_t old = 0, new = 0;
	uint32_t tests = 0;
	double least = 1;

	if (!before->count || !after->count)
		return before->count == after->count ? 1 : 0;
	for (size_t i = 0; i < PATH_BUCKETS; i++) {
		if (!before->histogram[i] && !after->histogram[i])
			continue;
		old += before->histogram[i];
		new += after->histogram[i];
		least = fmin(least, compare_chance(old, old_total, new, new_total));
		tests++;
	}
	return tests ? fmin(least * tests, 1) : 1;
}

void path_rows_judge(struct path_rows *rows)
{
	AUTO_VECTOR VECTOR(double) chances = { 0 };

	TABLE_EACH(const struct path_row, row, &rows->all)
		VECTOR_PUSH(&chances, chance_of(&row->before, &row->figures));
	const double cutoff = compare_cutoff(chances.items, chances.count);

	for (uint32_t i = 0; i < chances.count; i++) {
		struct path_row *row = table_at(&rows->all, i);

		row->significant =
			chances.items[i] <= cutoff &&
			(!row->figures.count || fabs(path_row_change(row)) >= LEAST_CHANGE_PERCENT);
	}
}

static double mean_of(const struct path_figures *figures)
{
	return figures->count ? (double)figures->total_ns / (double)figures->count : 0;
}

double path_row_change(const struct path_row *row)
{
	return row->figures.count ? compare_change(mean_of(&row->before), mean_of(&row->figures))
				  : NAN;
}
