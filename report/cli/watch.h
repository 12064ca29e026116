/* --watch: a text report, drawn afresh at intervals. */
#pragma once

#include "report/table/report.h"

/* Returns when the user quits. While there is nothing to report, it shows why and waits. */
bool watch(const struct report_options *options, const text_list *words, struct error *err);
