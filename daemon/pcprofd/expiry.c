#include "daemon/pcprofd/expiry.h"

#define WIDENED                                                                                    \
	"every process of the stored --pid=%s has exited, so the whole system is profiled instead"

static void remove_ended(process_id_list *processes, struct buffer *ended)
{
	size_t kept = 0;

	VECTOR_EACH(process, processes) {
		/* A pid that was written into the file by hand has no birth. */
		if (process->birth ? process_id_alive(*process)
				   : process_id_of(process->pid, process))
			processes->items[kept++] = *process;
		else
			buffer_printf(ended, "%s%u", ended->size ? "," : "", process->pid);
	}
	processes->count = kept;
}

static void list_option(struct buffer *list, const char *option)
{
	buffer_printf(list, "%s%s", list->size ? " or " : "", option);
}

static void turn_off_intrusive(struct setup *setup, struct buffer *options)
{
	if (setup->stack_depth)
		list_option(options, "--callgraph");
	if (setup->locks)
		list_option(options, "--locks");
	if (setup->paths.count)
		list_option(options, "--path");
	setup->stack_depth = 0;
	setup->locks = false;
	text_list_free(&setup->paths);
}

bool expiry_apply(struct setup *setup, text_list *warnings)
{
	AUTO(buffer_free) struct buffer ended = { 0 };
	AUTO(buffer_free) struct buffer left_off = { 0 };

	remove_ended(&setup->processes, &ended);
	if (!ended.size)
		return false;
	const char *pids = buffer_text(&ended);

	if (setup->processes.count) {
		VECTOR_PUSH(warnings,
			    xasprintf("the stored --pid=%s has exited and is forgotten", pids));
		return true;
	}
	turn_off_intrusive(setup, &left_off);
	if (!left_off.size) {
		VECTOR_PUSH(
			warnings,
			xasprintf(WIDENED ". To narrow it again, shut down and give --pid", pids));
		return true;
	}
	VECTOR_PUSH(warnings,
		    xasprintf(WIDENED ", without %s. To have that back, shut down and give "
				      "--pid=LIST, or --pid=none for every process",
			      pids, buffer_text(&left_off)));
	return false;
}
