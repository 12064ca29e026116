/*
 * A path's mean time is judged against the noise between runs, as any row is. But times have long
 * tails, and one slow pass can move a mean. So the histograms must differ too: at each bucket that
 * holds a pass, the shares that were no slower are put to the exact test.
 */
#include "report/views/paths/change.h"

#include <math.h>

#include "report/compare/compare.h"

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

void path_row_count(struct path_row *row, const struct comparison *comparison,
		    const struct profile *profile, const struct tally_path *path)
{
	const double passes = (double)path->figures.count;

	if (!row->times) {
		row->times = xcalloc(comparison_width(comparison), sizeof *row->times);
		row->passes = xcalloc(comparison_width(comparison), sizeof *row->passes);
	}
	comparison_add(comparison, profile, path->key.task, passes, (double)path->figures.total_ns,
		       row->times);
	comparison_add(comparison, profile, path->key.task, passes, passes, row->passes);
}

static double mean_of(const struct path_figures *figures)
{
	return figures->count ? (double)figures->total_ns / (double)figures->count : 0;
}

static struct change judge_mean(const struct path_row *row, const struct comparison *comparison,
				size_t peers)
{
	const struct evidence sums = comparison_evidence(comparison, row->times, row->passes);
	struct evidence evidence = { .noisiness = 1, .peers = peers };
	double means[SIDE_COUNT][MOST_TRIALS];

	if (!row->before.count || !row->figures.count)
		return (struct change){ VERDICT_NONE,
					mean_of(&row->before),
					mean_of(&row->figures),
					row->figures.count ? INFINITY : NAN,
					NAN,
					NAN,
					NAN };
	for (size_t side = 0; side < SIDE_COUNT; side++) {
		const struct series *times = &sums.part[side], *passes = &sums.whole[side];
		size_t count = 0;

		for (size_t trial = 0; trial < times->count; trial++)
			if (passes->values[trial] > 0)
				means[side][count++] = times->values[trial] / passes->values[trial];
		evidence.part[side] = evidence.whole[side] =
			(struct series){ means[side], count, times->samples };
	}
	return noise_judge(&evidence);
}

void path_rows_judge(struct path_rows *rows, const struct comparison *comparison)
{
	AUTO_VECTOR VECTOR(double) chances = { 0 };

	TABLE_EACH(const struct path_row, row, &rows->all)
		VECTOR_PUSH(&chances, chance_of(&row->before, &row->figures));
	const double cutoff = compare_cutoff(chances.items, chances.count);

	for (uint32_t i = 0; i < chances.count; i++) {
		struct path_row *row = table_at(&rows->all, i);
		struct change *change = &row->change;

		*change = judge_mean(row, comparison, chances.count - 1);
		if (change_is_real(change) && chances.items[i] > cutoff) {
			change->verdict = VERDICT_CANNOT_TELL;
			change->low = fmin(change->low, 0);
			change->high = fmax(change->high, 0);
		}
		row->significant =
			change_is_real(change) || !row->before.count != !row->figures.count;
	}
}
