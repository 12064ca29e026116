/* --sessions: the recordings that are kept, newest first. */
#pragma once

#include "report/cli/command_line.h"

bool session_list_write(const struct command_line *line, struct error *err);
