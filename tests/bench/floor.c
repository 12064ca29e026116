/*
 * floor EVENT COMMAND...: runs the command with the events and rings that pcrecord would open, and
 * never reads them. What the command loses is the kernel's doing, and no profiler can cost less.
 */
#include <err.h>

#include "control/common/child.h"
#include "daemon/live/job.h"
#include "daemon/sources/perf/sampler.h"

int main(int argc, char **argv)
{
	AUTO(setup_free) struct setup setup = setup_default();
	AUTO(job_free) struct job job = { 0 };
	struct child child = { 0 };
	struct sampler sampler;
	struct error error;

	if (argc < 3)
		errx(2, "usage: floor EVENT COMMAND...");
	VECTOR_PUSH(&setup.events, xstrdup(argv[1]));
	if (!child_start(&child, argv + 2, &error) || !job_make(&job, &setup, &error))
		errx(1, "%s", error.message);
	child_catch_signals();
	job.options.scope = SCOPE_COMMAND;
	VECTOR_PUSH(&job.options.pids, (uint32_t)child.pid);
	if (!sampler_open(&sampler, &job.options, &error) ||
	    !sampler_enable(&sampler, true, &error) || !child_release(&child, &error))
		errx(1, "%s", error.message);
	while (child_wait(&child, CHILD_NO_DEADLINE) != CHILD_ENDED)
		continue;
	sampler_close(&sampler);
	return child_exit_status(&child);
}
