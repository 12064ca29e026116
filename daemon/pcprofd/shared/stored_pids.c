#include "daemon/pcprofd/shared/stored_pids.h"

#include "lib/base/memory.h"

/* A pid that someone typed into daemonrc has no birth, and stands for whatever has that pid now. */
static bool is_running(struct process_id stored, struct process_id *now)
{
	return process_id_of(stored.pid, now) && (!stored.birth || stored.birth == now->birth);
}

bool stored_pids_check(const struct setup *setup, struct error *err)
{
	AUTO_FREE char *pids = setup_pids_text(setup);
	struct process_id now;

	VECTOR_EACH(process, &setup->processes)
		if (is_running(*process, &now))
			return true;
	return !setup->processes.count ||
	       fail(err,
		    "every process of the stored --pid=%s has exited. Start a new daemon with "
		    "--pid=LIST, or with --pid=none to profile the whole system",
		    pids);
}

bool stored_pids_drop_exited(struct setup *setup, text_list *warnings, struct error *err)
{
	AUTO(buffer_free) struct buffer exited = { 0 };
	process_id_list *processes = &setup->processes;
	size_t kept = 0;

	VECTOR_EACH(process, processes) {
		struct process_id now;

		if (is_running(*process, &now))
			processes->items[kept++] = now;
		else
			buffer_printf(&exited, "%s%u", exited.size ? "," : "", process->pid);
	}
	if (!kept)
		return stored_pids_check(setup, err);
	processes->count = kept;
	if (exited.size)
		VECTOR_PUSH(warnings, xasprintf("the stored --pid=%s has exited and is forgotten",
						buffer_text(&exited)));
	return true;
}
