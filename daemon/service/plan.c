#include "daemon/service/plan.h"

static void choose_scope(struct plan *plan, const struct setup *setup)
{
	AUTO_FREE char *pids = setup_pids_text(setup);

	if (setup->processes.count) {
		plan->options.scope = SCOPE_PROCESSES;
		plan->target = xasprintf("pid %s", pids);
	} else if (setup->cgroup) {
		plan->options.scope = SCOPE_CGROUP;
		plan->target = xasprintf("cgroup %s", setup->cgroup);
	} else {
		plan->options.scope = SCOPE_SYSTEM;
		plan->target = xstrdup("system");
	}
	VECTOR_EACH(process, &setup->processes)
		VECTOR_PUSH(&plan->options.pids, process->pid);
	plan->options.target = plan->target;
}

/* A kernel upgrade must not keep an always-on daemon from starting. */
static void drop_stale_vmlinux(struct plan *plan)
{
	struct error stale;

	if (!plan->options.vmlinux || collector_check_vmlinux(plan->options.vmlinux, &stale))
		return;
	VECTOR_PUSH(&plan->warnings,
		    xasprintf("the stored vmlinux is stale, so kernel names come from kallsyms "
			      "('pcontrol --vmlinux=none' forgets it): %s",
			      stale.message));
	plan->options.vmlinux = NULL;
}

bool plan_make(struct plan *plan, const struct setup *setup, struct error *err)
{
	plan->options = (struct live_options){
		.events = &plan->events,
		.warnings = &plan->warnings,
		.separate = setup->separate,
		.cgroup = setup->cgroup,
		.stack_depth = (uint32_t)setup->stack_depth,
		.unwind = setup->unwind,
		.stack_size = (uint32_t)setup->stack_size,
		.vmlinux = setup->vmlinux,
		.no_vmlinux = setup->no_vmlinux,
		.images = setup->images,
		.buffer_size = setup->buffer_size,
		.buffer_watershed = setup->buffer_watershed,
		.cpu_buffer_size = setup->cpu_buffer_size,
		.locks = setup->locks,
		.lock_sampling = setup->lock_sampling,
		.paths = setup->paths,
	};
	choose_scope(plan, setup);
	drop_stale_vmlinux(plan);
	return setup_store_options(setup, &plan->options.store, err) &&
	       events_resolve(&setup->events, EVENT_SAMPLE, &plan->events, &plan->warnings, err);
}

void plan_free(struct plan *plan)
{
	VECTOR_FREE(&plan->options.pids);
	event_list_free(&plan->events);
	text_list_free(&plan->warnings);
	free(plan->target);
}
