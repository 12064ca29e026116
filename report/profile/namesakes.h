/* Names for formats that know a function by its name alone, and would add namesakes together. */
#pragma once

#include "report/profile/profile.h"

/*
 * The function's name. If its image has another function of that name in the profile, what tells
 * them apart follows: "init (lexer.c:12)", or "init (0x4011a0)" where there are no lines.
 */
const char *namesakes_distinct_name(struct profile *profile, uint32_t function);
