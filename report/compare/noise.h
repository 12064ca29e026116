/*
 * Whether a difference between two sets of runs is more than noise. It knows nothing of profiles.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>

enum side_index {
	OLD_SIDE,
	NEW_SIDE,
	SIDE_COUNT
};

/* What one side measured: a value for each of its runs, and the samples that they all rest on. */
struct series {
	const double *values;
	size_t count;
	double samples;
};

double series_mean(const struct series *series);

/* How much less and how much more than its measured mean a row may truly have cost. */
struct slack {
	double less, more;
};

struct evidence {
	struct series part[SIDE_COUNT];  /* the row in question */
	struct series whole[SIDE_COUNT]; /* everything, the row included */
	struct slack slack[SIDE_COUNT];  /* for what is missing from the row, or is not its own */
	double noisiness;                /* scales the allowance for noise: 1 for CPU time */
	/* The standard deviation that other work adds to the logarithm of the sides' relative
	 * speed. */
	double drift;
	bool by_share; /* the row's share of the whole is what is compared */
	size_t peers;  /* for a row that is its own whole, how many others are judged beside it */
};

enum verdict {
	VERDICT_NONE, /* there is nothing to compare it with */
	VERDICT_CANNOT_TELL,
	VERDICT_NO_CHANGE,
	VERDICT_FASTER,
	VERDICT_SLOWER,
};

struct change {
	enum verdict verdict;
	double before, after; /* the mean of each side's values, or its share in percent */
	/* In percent of `before`: infinite if new, and -100 if gone. */
	double percent;
	/* Where the true change lies. It excludes 0 exactly if the verdict is faster or slower. */
	double low, high;
	double detectable; /* the least growth, in percent, that would have been called slower */
};

extern const struct change change_not_judged;

struct change noise_judge(const struct evidence *evidence);

static inline bool change_is_real(const struct change *change)
{
	return change->verdict >= VERDICT_FASTER;
}
