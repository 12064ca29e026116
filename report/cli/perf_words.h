/* What users of `perf report` type. */
#pragma once

#include "lib/base/options.h"
#include "lib/base/text.h"

extern const struct option_habit perf_report_habits[];

/* The options that say what a --sort list of perf's says. False if it is no such list. */
bool perf_sort_translate(const char *list, text_list *options);
