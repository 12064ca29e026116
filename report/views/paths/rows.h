/* The selected path entries, summed for each name and way of measuring. */
#pragma once

#include "lib/store/path_figures.h"
#include "report/table/report.h"

struct path_row {
	struct path_row_key {
		const char *name;
		uint64_t source;
	} key;
	struct path_figures figures;
	struct path_cost cost; /* the highest of its runs; zero if unknown */
	/* In a comparison. */
	struct path_figures before;
	double *times, *passes; /* cells, as in comparison.h */
	struct change change;   /* how the mean time changed */
	bool significant;       /* it has changed, or is new or gone */
};

struct path_rows {
	struct table all;
	VECTOR(const struct path_row *) shown; /* the longest total first, after -t, --top and -r */
};

void path_rows_build(struct path_rows *rows, const struct report *report);
void path_rows_free(struct path_rows *rows);
