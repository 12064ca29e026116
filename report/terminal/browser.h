/* pcreport --tui: panes of one profile, and the keys that lead from one to another. */
#pragma once

#include "report/terminal/history.h"

/* Returns when the user quits, or at a signal. */
bool browse(const struct browser_request *request, struct error *err);
