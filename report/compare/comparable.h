/* Whether the two sides of a comparison measured the same thing. */
#pragma once

#include "report/table/report.h"

/* Fails if they share no event, and warns of lesser differences. */
bool comparable_check(const struct report *report, struct error *err);
