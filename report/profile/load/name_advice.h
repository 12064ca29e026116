/* What a report says about samples that have no name: the true cause, and what would name them. */
#pragma once

#include "report/profile/profile.h"

/* Needs the symbols to have been read. */
void name_advice_give(struct profile *profile);
