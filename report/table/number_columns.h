/* The numbers that a row of a listing shows. */
#pragma once

#include "report/table/listing.h"

enum figure_kind {
	FIGURE_SAMPLES,
	FIGURE_RUNNING_SAMPLES,
	FIGURE_PERCENT,
	FIGURE_RUNNING_PERCENT,
	FIGURE_ERROR,
	FIGURE_CHANGE,
	FIGURE_BEFORE,
	FIGURE_DIFFERENCE,
	FIGURE_INTERVAL,
	/* These follow the last column. */
	FIGURE_RATIO,
	FIGURE_VERDICT,
};

struct figure {
	enum figure_kind kind;
	size_t column;
	const char *heading;
	size_t width;
};

typedef VECTOR(struct figure) figure_list;

struct figure_text {
	char text[40];
};

struct interval {
	double low, high;
};

/* The figures that the options ask for, left to right. */
void figures_choose(const struct listing *listing, figure_list *figures);
/*
 * On a terminal, drops a comparison's least useful figures until `other_columns` are left for the
 * rest of the line, or only the change and the verdict remain.
 */
void figures_fit(const struct listing *listing, figure_list *figures, size_t other_columns);
/* `running` sums the rows of this list so far, this one included; only -a needs it. */
struct figure_text figure_text(const struct listing *listing, const struct figure *figure,
			       uint32_t row, const struct amount *running);

/* The 95% confidence interval of a share, in percent. */
struct interval figure_interval(const struct amount *amount, const struct amount *base);
/* Events of the second column for each of the first; NAN if the first has none. */
double figure_ratio(const struct listing *listing, uint32_t row);
