/*
 * Fisher's exact test holds for counts of any size, and Holm's method keeps the chance of any false
 * alarm among several tests under FALSE_ALARMS.
 */
#include "report/compare/compare.h"

#include <math.h>

#include "report/profile/patterns.h"

#define FALSE_ALARMS 0.01

uint32_t compare_event(const struct profile *before, const struct profile *after, uint32_t event)
{
	const struct run_event *wanted = after->events.items[event].event;
	const bool any_mask = after->request.settings->merge & MERGE_UNIT_MASK;
	uint32_t best = TALLY_NONE;
	int best_likeness = -1;

	for (uint32_t i = 0; i < before->events.count; i++) {
		const struct run_event *old = before->events.items[i].event;
		const int likeness =
			2 * (old->kernel == wanted->kernel && old->user == wanted->user) +
			(old->count == wanted->count);

		if (event_names_are_alike(old->name, wanted->name) && likeness > best_likeness &&
		    (any_mask || old->unit_mask == wanted->unit_mask)) {
			best = i;
			best_likeness = likeness;
		}
	}
	return best;
}

static double log_choose(double n, double k)
{
	return lgamma(n + 1) - lgamma(k + 1) - lgamma(n - k + 1);
}

/* The chance that `low` or fewer of the row's samples fall on the side that has `low_total`. */
static double lower_tail(double low, double low_total, double high, double high_total)
{
	double term = exp(log_choose(low_total, low) + log_choose(high_total, high) -
			  log_choose(low_total + high_total, low + high));
	double sum = term;

	while (low > 0 && term > sum * 1e-9) {
		term *= low * (high_total - high) / ((low_total - low + 1) * (high + 1));
		sum += term;
		low--;
		high++;
	}
	return sum;
}

double compare_chance(uint64_t before, uint64_t before_total, uint64_t after, uint64_t after_total)
{
	const double old_total = (double)before_total, new_total = (double)after_total;
	const double old = fmin((double)before, old_total), new = fmin((double)after, new_total);
	const double share = (old + new) / (old_total + new_total);
	const double variance = share * (1 - share) * (1 / old_total + 1 / new_total);

	if (!before_total || !after_total || variance == 0)
		return 1;
	/* With counts this large the normal curve is as good, and the exact sum is long. */
	if (fmin(share, 1 - share) * fmin(old_total, new_total) > 1e5)
		return erfc(fabs(new / new_total - old / old_total) / sqrt(2 * variance));
	return fmin(1, 2 * (old / old_total < new / new_total
				    ? lower_tail(old, old_total, new, new_total)
				    : lower_tail(new, new_total, old, old_total)));
}

static int compare_doubles(const void *a, const void *b)
{
	return COMPARE(*(const double *)a, *(const double *)b);
}

double compare_cutoff(const double *chances, size_t count)
{
	AUTO_FREE double *sorted = xmemdup(chances, count * sizeof *chances);
	double cutoff = -1;

	if (count)
		qsort(sorted, count, sizeof *sorted, compare_doubles);
	for (size_t i = 0; i < count && sorted[i] <= FALSE_ALARMS / (double)(count - i); i++)
		cutoff = sorted[i];
	return cutoff;
}

double compare_change(double before, double after)
{
	if (before == 0)
		return after == 0 ? 0 : INFINITY;
	return 100 * (after - before) / before;
}
