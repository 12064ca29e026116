/* One use of pcrecord: it claims a session, records one run or several into it, and sums up. */
#pragma once

#include "control/pcrecord/request.h"

/* Returns pcrecord's exit status. */
int recorder_run(const struct request *request);
