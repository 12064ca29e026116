/* The names that users may give to sessions, and those that pcprof gives to old recordings. */
#pragma once

#include <stdint.h>

#include "lib/base/error.h"

/* Whether --save or --name may give a session this name. */
bool session_name_check(const char *name, struct error *err);
/* The N of a session called unnamed-N; otherwise 0. */
uint64_t session_name_unnamed_number(const char *name);
