/* pcreport --paths. Load the profile with NEED_PATHS. */
#pragma once

#include "report/table/report.h"

renderer paths_text;
/* JSON, unless the format is CSV. */
renderer paths_data;
