/*
 * Changes are judged as logarithms of ratios. Three kinds of noise widen their intervals:
 *
 * - Sampling. The counts are taken as Poisson, with bounds that hold for counts of any size.
 * - The spread between a side's runs, as far as sampling does not explain it.
 * - What the runs cannot show. One run has no spread, and ten runs in a row share whatever the
 *   machine was doing in that minute. There is a fixed allowance for this, which shrinks to a floor
 *   as runs are added, and the caller adds what it knows of the machine's load.
 *
 * Most of a machine's noise slows a whole run down, so a row has a second, sharper test against the
 * rest of the program. It is used only if the rest has itself stayed within noise and has not moved
 * much further than the row. Otherwise, speeding up one function would make all others look slower.
 * A busy machine does not slow all code alike, so the further the rest has moved, the less sharp
 * this test is.
 *
 * Every row is tested, so the chance of a false alarm is shared out among them, most of it to the
 * large ones (a weighted Bonferroni correction). A row's verdict thus depends on that row and the
 * whole alone, and is the same in every view.
 */
#include "report/compare/noise.h"

#include <math.h>

/* The variance of a logarithm that is allowed for: with one run, and with very many. */
struct allowance {
	double single, floor;
};

/* The speed of a whole run. */
static const struct allowance speed_allowance = { 0.10 * 0.10, 0.035 * 0.035 };
/* A row against the rest of its run. */
static const struct allowance mix_allowance = { 0.09 * 0.09, 0.012 * 0.012 };
/* Divided by a row's share, since a small row is at the mercy of one interrupt or page fault. */
static const struct allowance burst_allowance = { 5e-4, 2e-5 };

/* The parts of the variance between runs that are also assumed to lie between the two sides. */
#define SPEED_DRIFT 0.25
#define MIX_DRIFT 0.05
/* The standard deviation of a row against the rest, as a part of a change in the machine's speed.
 */
#define UNEVEN_SLOWING 0.3

#define TOTAL_FALSE_ALARMS 0.01
#define ROW_FALSE_ALARMS 0.05
/* The rest of the program measures the machine's speed only if it is this share of the whole. */
#define LEAST_REST 0.15
/* And only if it has moved at most this many times as far as the row. */
#define MOST_REST_MOVEMENT 1.5

/* Of the logarithm of a ratio. */
struct range {
	double middle, low, high;
};

/* One side of a ratio. */
struct estimate {
	double mean, samples;
	double unit;     /* what one sample adds to the mean */
	double variance; /* of the mean's logarithm, apart from the sampling of `samples` */
	double observed; /* the part of all its variance that was estimated from the runs */
	size_t runs;
};

static double mean_of(const struct series *series)
{
	double sum = 0;

	for (size_t i = 0; i < series->count; i++)
		sum += series->values[i];
	return series->count ? sum / (double)series->count : 0;
}

static double allowed(struct allowance allowance, size_t runs)
{
	return allowance.floor + (allowance.single - allowance.floor) / (double)(runs * runs);
}

/* The variance between runs of the logarithm of `part`, or of part over the rest of `whole`. */
static double spread_of(const struct series *part, const struct series *whole)
{
	const double mean = mean_of(part), rest = whole ? mean_of(whole) - mean : 0;
	double sum = 0;

	if (part->count < 2 || mean <= 0)
		return 0;
	for (size_t i = 0; i < part->count; i++) {
		const double expected = rest > 0 ? (whole->values[i] - part->values[i]) / rest : 1;

		sum += pow(part->values[i] / mean - expected, 2);
	}
	return sum / (double)(part->count - 1);
}

static double beyond_sampling(double spread, size_t runs, double sampling_variance)
{
	return fmax(0, spread - (double)runs * sampling_variance);
}

static double inverse(double samples)
{
	return 1 / fmax(samples, 1);
}

static double unit_of(const struct evidence *evidence, enum side_index side)
{
	const struct series *const candidates[] = { &evidence->part[side], &evidence->whole[side],
						    &evidence->part[!side] };

	for (size_t i = 0; i < sizeof candidates / sizeof candidates[0]; i++)
		if (candidates[i]->samples > 0 && mean_of(candidates[i]) > 0)
			return mean_of(candidates[i]) / candidates[i]->samples;
	return 1;
}

static double share_of(const struct evidence *evidence, enum side_index side)
{
	const double whole = mean_of(&evidence->whole[side]);

	return whole > 0 ? fmin(mean_of(&evidence->part[side]) / whole, 1) : 0;
}

static double pooled_share(const struct evidence *evidence)
{
	return (share_of(evidence, OLD_SIDE) + share_of(evidence, NEW_SIDE)) / 2;
}

static double mix_variance(const struct evidence *evidence, size_t runs)
{
	return pow(evidence->noisiness, 2) *
	       (allowed(mix_allowance, runs) +
		allowed(burst_allowance, runs) / fmax(pooled_share(evidence), 1e-9));
}

static struct estimate estimate_amount(const struct evidence *evidence, enum side_index side)
{
	const struct series *part = &evidence->part[side], *whole = &evidence->whole[side];
	const size_t runs = part->count;
	const double spread = spread_of(part, NULL);
	const double speed_spread =
		beyond_sampling(spread_of(whole, NULL), runs, inverse(whole->samples));

	return (struct estimate){
		.mean = mean_of(part),
		.samples = part->samples,
		.unit = unit_of(evidence, side),
		.variance = beyond_sampling(spread, runs, inverse(part->samples)) / (double)runs +
			    SPEED_DRIFT * speed_spread + pow(evidence->drift, 2) / SIDE_COUNT +
			    pow(evidence->noisiness, 2) * allowed(speed_allowance, runs) +
			    pow(1 - pooled_share(evidence), 2) * mix_variance(evidence, runs),
		.observed = spread / (double)runs,
		.runs = runs,
	};
}

/* The row over the rest of the program, which is taken to have at least half a sample. */
static struct estimate estimate_odds(const struct evidence *evidence, enum side_index side)
{
	const struct series *part = &evidence->part[side], *whole = &evidence->whole[side];
	const size_t runs = part->count;
	const double unit = unit_of(evidence, side), spread = spread_of(part, whole);
	const double rest = fmax(mean_of(whole) - mean_of(part), unit / 2);
	const double rest_sampling = inverse(whole->samples - part->samples);
	const double excess = beyond_sampling(spread, runs, inverse(part->samples) + rest_sampling);

	return (struct estimate){
		.mean = mean_of(part) / rest,
		.samples = part->samples,
		.unit = unit / rest,
		.variance = excess / (double)runs + MIX_DRIFT * excess + rest_sampling +
			    mix_variance(evidence, runs) +
			    pow(UNEVEN_SLOWING * evidence->drift, 2) / SIDE_COUNT,
		.observed = spread / (double)runs,
		.runs = runs,
	};
}

/* How many standard deviations a normal variable exceeds, either way, with this chance. */
static double normal_quantile(double chance)
{
	double z = sqrt(-2 * log(chance));

	/* Newton's method on the logarithm of the tail, which is nearly a parabola. */
	for (int step = 0; step < 4; step++) {
		const double tail = erfc(z * M_SQRT1_2);

		z += log(tail / chance) * tail / (M_2_SQRTPI * M_SQRT1_2 * exp(-z * z / 2));
	}
	return z;
}

/* Widens `z` to Student's t, with Welch's degrees of freedom. */
static double student_quantile(double z, const struct estimate *old, const struct estimate *new)
{
	const struct estimate *const sides[] = { old, new };
	double variance = 0, doubt = 0;

	for (size_t i = 0; i < SIDE_COUNT; i++) {
		variance += sides[i]->variance + inverse(sides[i]->samples);
		if (sides[i]->runs > 1)
			doubt += pow(sides[i]->observed, 2) / (double)(sides[i]->runs - 1);
	}
	if (doubt <= 0)
		return z;
	const double freedom = fmax(variance * variance / doubt, 3);

	return sqrt(freedom * expm1(z * z * (freedom - 1.5) / pow(freedom - 1, 2)));
}

/*
 * The least ratio of two Poisson means that the counts allow. It is Freeman and Tukey's square-root
 * approximation to the binomial tail, solved for the odds.
 */
static double least_ratio(double above, double below, double z)
{
	const double reach = z / (2 * sqrt(above + below + 1));
	const double angle = reach < 1 ? acos(reach) - atan2(sqrt(below + 1), sqrt(above)) : 0;

	return angle > 0 ? pow(tan(angle), 2) : 0;
}

/* The lower end of the logarithm of `above` over `below`. */
static double lower_end(const struct estimate *above, const struct estimate *below, double z)
{
	const double sampled =
		log(least_ratio(above->samples, below->samples, z) * above->unit / below->unit);
	const double reach = z * sqrt(above->variance + below->variance);
	const double middle = log(above->mean / below->mean);

	if (!isfinite(middle) || !isfinite(sampled))
		return sampled - reach;
	return middle - hypot(middle - sampled, reach);
}

static struct range range_of(const struct evidence *evidence,
			     struct estimate (*estimate)(const struct evidence *, enum side_index))
{
	const struct estimate old = estimate(evidence, OLD_SIDE),
			      new = estimate(evidence, NEW_SIDE);
	const double chance =
		fmin(TOTAL_FALSE_ALARMS, ROW_FALSE_ALARMS * pow(pooled_share(evidence), 1.5)) /
		(double)(evidence->peers + 1);
	const double z = student_quantile(normal_quantile(fmax(chance, 1e-15)), &old, &new);

	return (struct range){ log(new.mean / old.mean), lower_end(&new, &old, z),
			       -lower_end(&old, &new, z) };
}

static bool excludes_zero(struct range range)
{
	return range.low > 0 || range.high < 0;
}

static double rest_of(const struct evidence *evidence, enum side_index side)
{
	return mean_of(&evidence->whole[side]) - mean_of(&evidence->part[side]);
}

/* Whether the machine's speed can account for how far the rest of the program has moved. */
static bool is_within_noise(const struct evidence *evidence, double moved)
{
	const struct evidence all = { { evidence->whole[OLD_SIDE], evidence->whole[NEW_SIDE] },
				      { evidence->whole[OLD_SIDE], evidence->whole[NEW_SIDE] },
				      .noisiness = evidence->noisiness,
				      .drift = evidence->drift };
	const struct range range = range_of(&all, estimate_amount);

	return fabs(moved) < range.middle - range.low;
}

static struct range range_of_amount(const struct evidence *evidence)
{
	const struct range alone = range_of(evidence, estimate_amount);

	if (fmax(share_of(evidence, OLD_SIDE), share_of(evidence, NEW_SIDE)) > 1 - LEAST_REST)
		return alone;
	const double rest = log(rest_of(evidence, NEW_SIDE) / rest_of(evidence, OLD_SIDE));

	if (!(fabs(rest) < MOST_REST_MOVEMENT * fabs(alone.middle)))
		return alone;
	struct evidence against_rest = *evidence;

	against_rest.drift = fmax(fabs(rest), evidence->drift);
	const struct range odds = range_of(&against_rest, estimate_odds);

	if (!excludes_zero(odds) || !is_within_noise(evidence, rest))
		return alone;
	return (struct range){ alone.middle, fmin(odds.low, alone.middle),
			       fmax(odds.high, alone.middle) };
}

/* The logarithm of the factor by which a share grows when its odds grow by exp(`growth`). */
static double share_growth(double share, double growth)
{
	return share > 0 ? -log(share + (1 - share) * exp(-growth)) : growth;
}

static struct range range_of_share(const struct evidence *evidence)
{
	const double old = share_of(evidence, OLD_SIDE), new = share_of(evidence, NEW_SIDE);
	const double middle = log(new / old);

	if (old == 1 && new == 1)
		return (struct range){ 0, 0, 0 };
	const struct range odds = range_of(evidence, estimate_odds);
	/*
	 * A row that was the whole had infinite odds, and could never shrink. So it starts half a
	 * sample lower.
	 */
	const double start = fmin(old, 1 - inverse(evidence->whole[OLD_SIDE].samples) / 2);

	return (struct range){ middle, fmin(share_growth(start, odds.low), middle),
			       fmax(share_growth(start, odds.high), middle) };
}

/*
 * The verdict is "no change" only if the interval is narrow (within a factor of two either way) and
 * the measured difference lies near its middle. Otherwise it is "cannot tell".
 */
static enum verdict verdict_of(struct range range)
{
	const double reach = (range.high - range.low) / 2;

	if (excludes_zero(range))
		return range.low > 0 ? VERDICT_SLOWER : VERDICT_FASTER;
	return reach < M_LN2 && fabs(range.middle) <= reach / 3 ? VERDICT_NO_CHANGE
								: VERDICT_CANNOT_TELL;
}

struct change noise_judge(const struct evidence *evidence)
{
	struct change change = {
		.verdict = VERDICT_CANNOT_TELL,
		.before = evidence->by_share ? 100 * share_of(evidence, OLD_SIDE)
					     : mean_of(&evidence->part[OLD_SIDE]),
		.after = evidence->by_share ? 100 * share_of(evidence, NEW_SIDE)
					    : mean_of(&evidence->part[NEW_SIDE]),
		.low = -100,
		.high = INFINITY,
		.detectable = INFINITY,
	};

	if (change.before <= 0 && change.after <= 0)
		return change;
	change.percent = 100 * (change.after - change.before) / change.before;
	if (evidence->by_share &&
	    !(evidence->whole[OLD_SIDE].samples > 0 && evidence->whole[NEW_SIDE].samples > 0))
		return change;
	const struct range range =
		evidence->by_share ? range_of_share(evidence) : range_of_amount(evidence);

	change.verdict = verdict_of(range);
	change.low = fmin(100 * expm1(range.low), change.percent);
	change.high = fmax(100 * expm1(range.high), change.percent);
	if (isfinite(range.middle))
		change.detectable = 100 * expm1(range.middle - range.low);
	return change;
}
