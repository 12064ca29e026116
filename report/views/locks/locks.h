/* pcreport --locks. Load the profile with NEED_LOCKS, NEED_SYMBOLS and NEED_STACKS. */
#pragma once

#include "report/table/report.h"

renderer locks_text;
/* JSON, unless the format is CSV. */
renderer locks_data;
/* Both weigh each stack by its wait, with the lock beneath its caller. */
renderer locks_folded;
renderer locks_pprof;
