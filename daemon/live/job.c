#include "daemon/live/job.h"

#include "daemon/kernel/running.h"
#include "daemon/sources/waits/waits.h"

static void choose_scope(struct job *job, const struct setup *setup)
{
	AUTO_FREE char *pids = setup_pids_text(setup);

	if (setup->processes.count) {
		job->options.scope = SCOPE_PROCESSES;
		job->target = xasprintf("pid %s", pids);
	} else if (setup->cgroup) {
		job->options.scope = SCOPE_CGROUP;
		job->target = xasprintf("cgroup %s", setup->cgroup);
	} else {
		job->options.scope = SCOPE_SYSTEM;
		job->target = xstrdup("system");
	}
	VECTOR_EACH(process, &setup->processes)
		VECTOR_PUSH(&job->options.pids, process->pid);
	job->options.target = job->target;
}

/* A kernel upgrade must not keep an always-on daemon from starting. */
static void drop_stale_vmlinux(struct job *job)
{
	struct error stale;

	if (!job->options.vmlinux || running_check_vmlinux(job->options.vmlinux, &stale))
		return;
	VECTOR_PUSH(&job->warnings,
		    xasprintf("the stored vmlinux is stale, so kernel names come from kallsyms "
			      "('pcontrol --vmlinux=none' forgets it): %s",
			      stale.message));
	job->options.vmlinux = NULL;
}

bool job_make(struct job *job, const struct setup *setup, struct error *err)
{
	if (setup->wall && !setup->stack_depth) {
		job->with_stacks = *setup;
		job->with_stacks.stack_depth = DEEPEST_STACK;
		setup = &job->with_stacks;
	}
	job->options = (struct live_options){ .setup = setup,
					      .events = &job->events,
					      .warnings = &job->warnings,
					      .vmlinux = setup->vmlinux };
	choose_scope(job, setup);
	drop_stale_vmlinux(job);
	if (!setup_store_options(setup, &job->options.store, err) ||
	    !events_resolve(&setup->events, EVENT_SAMPLE, &job->events, &job->warnings, err))
		return false;
	if (setup->wall)
		waits_add_event(&job->events);
	return true;
}

void job_free(struct job *job)
{
	VECTOR_FREE(&job->options.pids);
	event_list_free(&job->events);
	text_list_free(&job->warnings);
	free(job->target);
}
