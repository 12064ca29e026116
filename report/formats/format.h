/* A format is one way of writing a view. cli/catalog.c lists the formats. */
#pragma once

#include "report/views/view.h"

struct format {
	const char *name; /* as --format takes it */
	/* Whether it can write this view, of one profile or of two. NULL if it always can. */
	bool (*accepts)(const struct view *view, bool comparing);
	/* Optional: refuses options that mean nothing here. */
	bool (*check)(const struct report_options *options, struct error *err);
	/* The caller checks `out` for write errors, and prints the warnings afterwards. */
	bool (*write)(const struct view *view, const struct report *report, FILE *out,
		      struct error *err);

	struct profile_reads reads;  /* besides what the view reads */
	uint32_t timeline_intervals; /* about the most that it has room for; 0 for no limit */
	bool tabular;                /* it has the view's own rows and columns */
	bool takes_by;               /* it is not tabular, and yet shows what --by divides by */
	bool has_heading;            /* it holds the profile's facts, unless -n */
	bool binary;                 /* not for a terminal */
};

/* The default. */
extern const struct format text_format;
