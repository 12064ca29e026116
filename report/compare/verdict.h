/*
 * The one verdict on a comparison as a whole. The first line of text, JSON's `verdict`, the page
 * and the gate all rest on the same findings.
 */
#pragma once

#include "report/compare/comparison.h"

/* The `event` of the finding on elapsed time. */
#define ELAPSED_TIME TALLY_NONE

struct finding {
	struct change change;
	uint32_t event; /* the new profile's, or ELAPSED_TIME */
	bool is_time;
};

typedef VECTOR(struct finding) finding_list;

/* Appends one for each event's total and for elapsed time, if judged. The verdict comes first. */
void comparison_list_findings(const struct comparison *comparison, finding_list *findings);
/*
 * Slower if anything is. Otherwise that of the leading event or, if that has not changed, of an
 * elapsed time that has. VERDICT_NONE if no whole is judged, as with shares.
 */
struct finding comparison_verdict(const struct comparison *comparison);
