/* What the browser says about its keys, and about the report on the screen. */
#pragma once

#include "report/terminal/pane.h"

/* The keys that matter most on this pane, for the last line of the screen. */
const char *help_hints(const struct pane *pane);
/* Both return a new pane. The second has the warnings, facts and command line of `about`. */
struct pane help_list_keys(size_t width);
struct pane help_list_notes(const struct pane *about, size_t width);
