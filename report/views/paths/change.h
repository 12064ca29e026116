/* How a path's passes differ between the two sides of a comparison. */
#pragma once

#include "report/views/paths/rows.h"

/* Adds an entry of either side to the row's cells. */
void path_row_count(struct path_row *row, const struct comparison *comparison,
		    const struct profile *profile, const struct tally_path *path);
/* Sets `change` and `significant` in every row. */
void path_rows_judge(struct path_rows *rows, const struct comparison *comparison);
