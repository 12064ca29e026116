/* How a path's passes differ between the two sides of a comparison. */
#pragma once

#include "report/views/paths/rows.h"

/* Sets `significant` in every row. */
void path_rows_judge(struct path_rows *rows);
/* Of the mean time, in percent: infinite for a new path, and NAN for one with no timed pass now. */
double path_row_change(const struct path_row *row);
