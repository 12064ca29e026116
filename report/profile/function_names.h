/*
 * How a name that the user typed selects functions. The other functions of function_names.c are
 * declared in profile.h.
 */
#pragma once

#include "report/profile/profile.h"

/* Whether one of the names, taken as -i and -e take them, fits the function. */
bool profile_function_is_listed(struct profile *profile, const text_list *names, uint32_t function);
