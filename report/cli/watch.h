/* --watch: a text report, drawn afresh at intervals. */
#pragma once

#include "report/cli/command_line.h"

/* Returns when the user quits. While there is nothing to report, it shows why and waits. */
bool watch(const struct command_line *line, struct error *err);
