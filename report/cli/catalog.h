/* Every view and every format. Options, --help and completion follow from these lists. */
#pragma once

#include "report/formats/format.h"

/* Each ends with NULL. The default view has no option, and is not listed. */
extern const struct view *const all_views[];
extern const struct format *const all_formats[];
