/*
 * -t, --top and --significant for formats that have stacks in place of rows: a sample stays if the
 * symbol list would show the row that holds it.
 */
#pragma once

#include "report/table/report.h"

struct cutoff {
	const struct comparison *comparison; /* or NULL */
	bool keeps_all;
	struct table rows;
};

void cutoff_init(struct cutoff *cutoff, const struct report *report);
void cutoff_free(struct cutoff *cutoff);
/* `profile` is either side of the report. */
bool cutoff_keeps(const struct cutoff *cutoff, struct profile *profile,
		  const struct profile_sample *sample);
