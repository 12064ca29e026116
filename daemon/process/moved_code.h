/*
 * Code that a process has copied from its file onto anonymous memory at the same addresses, as
 * loaders do to get huge pages. It is still that file's code, and its mapping is kept as the
 * file's.
 *
 * But generated code can also come to lie where a library was, since no record announces an unmap.
 * So memory and file are compared. Only where memory cannot be read, as in an import or after the
 * process has ended, does the shape of the mapping decide.
 */
#pragma once

#include "daemon/process/process.h"

/* Appends the parts of the process's present mappings that `source` holds copies of. */
void moved_code_find(const struct processes *processes, const struct process *process,
		     struct map_source *source, address_map *copies);
/*
 * Whether anonymous memory holds a copy of `mapping`, which is of a file. If that cannot be seen,
 * the answer is `presumed`.
 */
bool moved_code_is_copy(const struct processes *processes, const struct process *process,
			const struct mapping *mapping, bool presumed);
/* A list of maps shows a copy as a hole in the file's code. Fills one just before `mapping`. */
void moved_code_fill_hole(const struct processes *processes, struct process *process,
			  const struct mapping *mapping);
