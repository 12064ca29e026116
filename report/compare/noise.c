/*
 * Changes are judged as logarithms of ratios. Three kinds of noise widen their intervals:
 *
 * - Sampling. The counts are taken as Poisson, with bounds that hold for counts of any size.
 * - The spread between a side's runs, as far as sampling does not explain it.
 * - What the runs cannot show. One run has no spread, and ten runs in a row share whatever the
 *   machine was doing in that minute. There is a fixed allowance for this, which shrinks to a floor
 *   as runs are added, and the caller adds what it knows of the machine's load.
 *
 * Other work does not slow all code alike. It can double the time of an interpreter that shares a
 * core with it, and hardly touch a loop that waits for its own multiplications. The repeats measure
 * this: a row's sensitivity is the slope of its cost against that of the rest of the program, from
 * run to run. The allowance for other work is scaled by it.
 *
 * A row also has a second, sharper test, in which the rest of the program measures the machine's
 * speed and the sensitivity says how much of that the row has felt (an analysis of covariance).
 * That misleads if it is the rest that has changed, for then speeding up one function makes all
 * others look slower. So it counts only if the machine can account for the rest's movement, and the
 * row's own cost has probably moved the same way.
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
/* The part of the allowance for a run's speed that is taken to slow all code alike. */
#define EVEN_DRIFT 0.5
/* How far sensitivities lie from 1, and how far one may differ between two kinds of other work. */
#define SENSITIVITY_DEVIATION 0.5
#define LEAST_SENSITIVITY_DEVIATION 0.1

/* Fewer degrees of freedom than this say too little about the scatter around a slope. */
#define LEAST_SLOPE_FREEDOM 4

#define TOTAL_FALSE_ALARMS 0.01
#define ROW_FALSE_ALARMS 0.05
/* The rest of the program measures the machine's speed only if it is this share of the whole. */
#define LEAST_REST 0.15
/* Only if what the row would have felt of its movement is at most this many times the row's own. */
#define MOST_REST_MOVEMENT 1.5
/* And only if the row has moved the same way, by an interval with this chance of missing. */
#define LIKELY_MISSES 0.5

const struct change change_not_judged = { VERDICT_NONE, NAN, NAN, NAN, NAN, NAN, NAN };

/* Of the logarithm of a ratio. */
struct range {
	double middle, low, high;
};

/* By how many percent a row slows when other work slows the rest of the program by one. */
struct sensitivity {
	double slope, variance;
};

/* One side of a ratio. */
struct estimate {
	double mean, samples;
	double unit;     /* what one sample adds to the mean */
	double variance; /* of the mean's logarithm, apart from the sampling of `samples` */
	double observed; /* the part of all its variance that was estimated from the runs */
	size_t runs;
};

double series_mean(const struct series *series)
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

static double rest_of(const struct evidence *evidence, enum side_index side)
{
	return series_mean(&evidence->whole[side]) - series_mean(&evidence->part[side]);
}

/* How one side's runs vary, as logarithms: the row, the rest of the program, and both together. */
struct spread {
	double row, rest, shared;
};

static struct spread spread_of(const struct series *part, const struct series *whole)
{
	const double mean = series_mean(part), rest = series_mean(whole) - mean;
	const double freedom = (double)part->count - 1;
	struct spread spread = { 0 };

	for (size_t i = 0; freedom > 0 && mean > 0 && i < part->count; i++) {
		const double y = part->values[i] / mean - 1;
		const double x = rest > 0 ? (whole->values[i] - part->values[i]) / rest - 1 : 0;

		spread.row += y * y / freedom;
		spread.rest += x * x / freedom;
		spread.shared += x * y / freedom;
	}
	return spread;
}

/* What is left of the row's variance once it has followed the rest with this slope. */
static double unexplained(struct spread spread, double slope)
{
	return fmax(0, spread.row - 2 * slope * spread.shared + slope * slope * spread.rest);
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
		if (candidates[i]->samples > 0 && series_mean(candidates[i]) > 0)
			return series_mean(candidates[i]) / candidates[i]->samples;
	return 1;
}

static double share_of(const struct evidence *evidence, enum side_index side)
{
	const double whole = series_mean(&evidence->whole[side]);

	return whole > 0 ? fmin(series_mean(&evidence->part[side]) / whole, 1) : 0;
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

/*
 * The slope that both sides' runs show, drawn towards 1 as far as they leave it in doubt. Sampling
 * noise in the rest would flatten the slope, so it is taken out first.
 */
static struct sensitivity sensitivity_of(const struct evidence *evidence)
{
	struct sensitivity prior = { 1, pow(SENSITIVITY_DEVIATION, 2) };
	struct spread sum = { 0 };
	double freedom = 0, row_sampling = 0, rest_sampling = 0;

	for (enum side_index side = OLD_SIDE; side < SIDE_COUNT; side++) {
		const struct series *part = &evidence->part[side], *whole = &evidence->whole[side];
		const struct spread spread = spread_of(part, whole);
		const double runs = (double)part->count,
			     weight = spread.row > 0 && whole->samples > part->samples ? runs - 1
										       : 0;

		sum.row += weight * spread.row;
		sum.rest += weight * spread.rest;
		sum.shared += weight * spread.shared;
		row_sampling += weight * runs * inverse(part->samples);
		rest_sampling += weight * runs * inverse(whole->samples - part->samples);
		freedom += weight;
	}
	const double signal = sum.rest - rest_sampling;

	if (freedom < LEAST_SLOPE_FREEDOM || signal <= 0)
		return prior;
	const double slope = sum.shared / signal;
	const double scatter = fmax(unexplained(sum, slope), row_sampling) / (freedom - 1);
	const double variance = scatter * sum.rest / (signal * signal);
	const double trust = prior.variance / (prior.variance + variance);

	return (struct sensitivity){ fmax(0, 1 + trust * (slope - 1)),
				     trust * variance + pow(LEAST_SENSITIVITY_DEVIATION, 2) };
}

/*
 * The variance that other work adds to one side's speed, beyond what its runs average out. A busy
 * machine also varies as much from run to run, which repeats show and a single run cannot.
 */
static double disturbance(const struct evidence *evidence, enum side_index side, double spread,
			  double samples)
{
	const size_t runs = evidence->part[side].count;
	const double drift = pow(evidence->drift, 2);

	return SPEED_DRIFT * beyond_sampling(spread, runs, inverse(samples)) + drift / SIDE_COUNT +
	       (runs == 1 ? drift : 0);
}

static struct estimate estimate_amount(const struct evidence *evidence, enum side_index side,
				       struct sensitivity sensitivity)
{
	const struct series *part = &evidence->part[side], *whole = &evidence->whole[side];
	const size_t runs = part->count;
	const double share = pooled_share(evidence), spread = spread_of(part, whole).row;
	/* The whole holds the row, so against the whole the row's slope is nearer to 1. */
	const double felt = sensitivity.slope / (share * sensitivity.slope + 1 - share);

	return (struct estimate){
		.mean = series_mean(part),
		.samples = part->samples,
		.unit = unit_of(evidence, side),
		.variance = beyond_sampling(spread, runs, inverse(part->samples)) / (double)runs +
			    (felt * felt + pow(1 - share, 2) * sensitivity.variance) *
				    disturbance(evidence, side, spread_of(whole, whole).row,
						whole->samples) +
			    pow(evidence->noisiness, 2) * allowed(speed_allowance, runs) +
			    pow(1 - share, 2) * mix_variance(evidence, runs),
		.observed = spread / (double)runs,
		.runs = runs,
	};
}

/*
 * The row over the rest of the program to the power of the slope. The rest is taken to have at
 * least half a sample. `evidence->drift` is how far the machine's speed has changed.
 */
static struct estimate estimate_against_rest(const struct evidence *evidence, enum side_index side,
					     struct sensitivity sensitivity)
{
	const struct series *part = &evidence->part[side], *whole = &evidence->whole[side];
	const size_t runs = part->count;
	const double slope = sensitivity.slope, unit = unit_of(evidence, side);
	const double spread = unexplained(spread_of(part, whole), slope);
	const double rest = pow(fmax(rest_of(evidence, side), unit / 2), slope);
	const double rest_sampling = slope * slope * inverse(whole->samples - part->samples);
	const double excess = beyond_sampling(spread, runs, inverse(part->samples) + rest_sampling);
	/* A change of clock speed slows all code alike, and cancels only with a slope of 1. */
	const double clock = EVEN_DRIFT * pow((1 - slope) * evidence->noisiness, 2) *
			     allowed(speed_allowance, runs);

	return (struct estimate){
		.mean = series_mean(part) / rest,
		.samples = part->samples,
		.unit = unit / rest,
		.variance = excess / (double)runs + MIX_DRIFT * excess + rest_sampling +
			    mix_variance(evidence, runs) + clock +
			    sensitivity.variance * pow(evidence->drift, 2) / SIDE_COUNT,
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

typedef struct estimate estimator(const struct evidence *evidence, enum side_index side,
				  struct sensitivity sensitivity);

/* `chance` is that of the true change lying outside it. */
static struct range range_at(const struct evidence *evidence, estimator *estimate,
			     struct sensitivity sensitivity, double chance)
{
	const struct estimate old = estimate(evidence, OLD_SIDE, sensitivity),
			      new = estimate(evidence, NEW_SIDE, sensitivity);
	const double z = student_quantile(normal_quantile(fmax(chance, 1e-15)), &old, &new);

	return (struct range){ log(new.mean / old.mean), lower_end(&new, &old, z),
			       -lower_end(&old, &new, z) };
}

static struct range range_of(const struct evidence *evidence, estimator *estimate,
			     struct sensitivity sensitivity)
{
	return range_at(
		evidence, estimate, sensitivity,
		fmin(TOTAL_FALSE_ALARMS, ROW_FALSE_ALARMS * pow(pooled_share(evidence), 1.5)) /
			(double)(evidence->peers + 1));
}

static bool excludes_zero(struct range range)
{
	return range.low > 0 || range.high < 0;
}

/* Whether the machine's speed can account for how far the rest of the program has moved. */
static bool is_within_noise(const struct evidence *evidence, double moved)
{
	const struct evidence all = { { evidence->whole[OLD_SIDE], evidence->whole[NEW_SIDE] },
				      { evidence->whole[OLD_SIDE], evidence->whole[NEW_SIDE] },
				      .noisiness = evidence->noisiness,
				      .drift = evidence->drift };
	const struct range range = range_of(&all, estimate_amount, sensitivity_of(&all));

	return fabs(moved) < range.middle - range.low;
}

static struct range range_of_amount(const struct evidence *evidence)
{
	const struct sensitivity sensitivity = sensitivity_of(evidence);
	const struct range alone = range_of(evidence, estimate_amount, sensitivity);

	if (fmax(share_of(evidence, OLD_SIDE), share_of(evidence, NEW_SIDE)) > 1 - LEAST_REST)
		return alone;
	const double rest = log(rest_of(evidence, NEW_SIDE) / rest_of(evidence, OLD_SIDE));

	if (!(sensitivity.slope * fabs(rest) < MOST_REST_MOVEMENT * fabs(alone.middle)))
		return alone;
	struct evidence against_rest = *evidence;

	against_rest.drift = fmax(fabs(rest), evidence->drift);
	const struct range sharp = range_of(&against_rest, estimate_against_rest, sensitivity);

	if (!excludes_zero(sharp) || !is_within_noise(evidence, rest))
		return alone;
	const struct range likely = range_at(evidence, estimate_amount, sensitivity, LIKELY_MISSES);

	if (sharp.low > 0 ? likely.low <= 0 : likely.high >= 0)
		return alone;
	return (struct range){ alone.middle, fmin(sharp.low, alone.middle),
			       fmax(sharp.high, alone.middle) };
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
	/* A share is measured against the rest as it is, however unevenly the machine slows them.
	 */
	const struct sensitivity even = { 1, pow(SENSITIVITY_DEVIATION, 2) };

	if (old == 1 && new == 1)
		return (struct range){ 0, 0, 0 };
	const struct range odds = range_of(evidence, estimate_against_rest, even);
	/*
	 * A row that was the whole had infinite odds, and could never shrink. So it starts half a
	 * sample lower.
	 */
	const double start = fmin(old, 1 - inverse(evidence->whole[OLD_SIDE].samples) / 2);

	return (struct range){ middle, fmin(share_growth(start, odds.low), middle),
			       fmax(share_growth(start, odds.high), middle) };
}

/* Raises `end`, the upper end of the logarithm of `above` over the other side, by their slack. */
static double loosen(const struct evidence *evidence, enum side_index above, double end)
{
	const double base = series_mean(&evidence->part[!above]);
	const double least = base - evidence->slack[!above].less;
	const double more = evidence->slack[above].more;

	if (least == base && more == 0)
		return end;
	return least > 0 ? log((base * exp(end) + more) / least) : INFINITY;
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
					     : series_mean(&evidence->part[OLD_SIDE]),
		.after = evidence->by_share ? 100 * share_of(evidence, NEW_SIDE)
					    : series_mean(&evidence->part[NEW_SIDE]),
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
	struct range range =
		evidence->by_share ? range_of_share(evidence) : range_of_amount(evidence);

	range.low = -loosen(evidence, OLD_SIDE, -range.low);
	range.high = loosen(evidence, NEW_SIDE, range.high);
	change.verdict = verdict_of(range);
	change.low = fmin(100 * expm1(range.low), change.percent);
	change.high = fmax(100 * expm1(range.high), change.percent);
	if (isfinite(range.middle))
		change.detectable = 100 * expm1(range.middle - range.low);
	return change;
}
