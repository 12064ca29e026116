/* pcreport --tui: panes of one profile, and the keys that lead from one to another. */
#pragma once

#include "report/terminal/pane.h"

/* Runs a command line of pcreport's, and hands its report to pane_fill_from_report. */
typedef bool pane_loader(struct pane *pane, const text_list *arguments, struct error *err);

struct browser_request {
	struct subject first;
	const text_list *shared_options, *report_options, *words; /* as in struct query */
	int64_t interval; /* between readings of a live session; 0 to read it once */
	pane_loader *load;
};

/* Returns when the user quits, or at a signal. */
bool browse(const struct browser_request *request, struct error *err);
