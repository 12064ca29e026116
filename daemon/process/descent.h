/* Which processes descend from the targets, for the times when no fork record says so. */
#pragma once

#include "daemon/process/process.h"
#include "lib/base/parse.h"

/*
 * Appends the targets and every running process that descends from one. The profiler and its own
 * children are left out, even when it was started from a target such as the user's shell.
 */
void descent_list_family(const number_list *targets, number_list *pids);

/*
 * Appends the processes to follow: at first the targets' family; after a pause, those still
 * running that were being followed, and the children that they have had since.
 */
void descent_resume_targets(const struct processes *processes, const number_list *targets,
			    number_list *pids);

/* Follows the targets' descendants whose fork records were lost. Looks once a slice at most. */
void descent_adopt_children(struct processes *processes);
