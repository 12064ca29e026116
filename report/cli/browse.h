/* pcreport --tui: gives the browser its first pane and a way to run reports. */
#pragma once

#include "report/cli/command_line.h"

bool browse_command_line(const struct command_line *line, struct error *err);
