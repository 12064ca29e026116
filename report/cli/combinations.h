/* Which of pcreport's options, views and formats go together. */
#pragma once

#include "report/cli/command_line.h"

/* Fails on the first rule that the line breaks. Its view and format must have been chosen. */
bool combinations_check(const struct command_line *line, struct error *err);
