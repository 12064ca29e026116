/* The --events option of pcrecord and pccount. */
#pragma once

#include "lib/base/error.h"
#include "lib/base/text.h"

/* Appends the events of a comma-separated list, which must name at least one. */
bool event_option_split(text_list *specs, const char *value, struct error *err);
