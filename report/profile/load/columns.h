/* The columns of a text report. */
#pragma once

#include "report/profile/profile.h"

/* Makes the profile's columns, and gives each sample its own. */
void columns_build(struct profile *profile);
