#include "control/pcrecord/watch.h"

#include <inttypes.h>
#include <signal.h>
#include <sys/param.h>
#include <sys/wait.h>

#include "control/common/progress.h"
#include "lib/base/clock.h"
#include "lib/base/memory.h"
#include "lib/base/message.h"

#define TICK (250 * MILLISECOND)
/* No signal tells of the end of a process that is not our child, so we look more often. */
#define FOLLOWING_TICK (25 * MILLISECOND)
/* How long the recording follows a command that has been interrupted. */
#define GRACE (2 * SECOND)

struct display {
	struct progress_line line;
	bool on_terminal, store_failing;
};

static bool any_alive(const process_id_list *processes)
{
	VECTOR_EACH(process, processes)
		if (process_id_alive(*process))
			return true;
	return false;
}

static void list_survivors(struct live *live, process_id_list *survivors)
{
	AUTO_VECTOR number_list pids = { 0 };
	struct process_id id;

	survivors->count = 0;
	live_list_targets(live, &pids);
	VECTOR_EACH(pid, &pids)
		if (process_id_of(*pid, &id))
			VECTOR_PUSH(survivors, id);
}

/*
 * A process may start another just before it exits. So once all the known ones are gone, the
 * collector is asked for the list again.
 */
static bool descendants_remain(struct live *live, process_id_list *known)
{
	if (!any_alive(known))
		list_survivors(live, known);
	return known->count;
}

static void show_progress(const struct watch *watch, struct display *display)
{
	const struct request *request = watch->request;
	struct collector_progress progress;

	live_progress(watch->live, &progress);
	const bool failing = *progress.store_error.message;
	AUTO_FREE char *title = request->repeats
					? xasprintf("pcrecord, run %" PRIu64 " of %" PRIu64,
						    watch->repeat, request->repeats)
					: xstrdup("pcrecord");

	if (progress.samples)
		destination_commit(watch->destination);
	if (failing && !display->store_failing)
		message_warning(
			"samples are waiting in memory until the session can be written: %s",
			progress.store_error.message);
	display->store_failing = failing;
	if (display->on_terminal)
		progress_draw(&display->line, title, clock_monotonic() - watch->start, &progress);
}

static bool targets_have_ended(const struct watch *watch, struct watch_result *result)
{
	const struct request *request = watch->request;
	const process_id_list *attached = &request->setup.processes;

	if (attached->count && !any_alive(attached) &&
	    !descendants_remain(watch->live, &result->survivors))
		return true;
	if (!watch->child->ended)
		return false;
	if (!request_profiles_command(request) || !request->duration ||
	    result->ending == ENDED_BY_INTERRUPT ||
	    !descendants_remain(watch->live, &result->survivors))
		return true;
	result->followed = true;
	return false;
}

/* The end of a command brings a signal, so with nothing to draw there is little need to wake. */
static int64_t tick_of(const struct watch *watch, const struct display *display, int64_t now)
{
	return display->on_terminal || watch->request->setup.processes.count ||
			       now - watch->start < SECOND
		       ? TICK
		       : SECOND;
}

static void wait_for_ending(const struct watch *watch, struct display *display,
			    struct watch_result *result)
{
	const int64_t duration = watch->request->duration;
	int64_t deadline = duration ? watch->start + duration : CHILD_NO_DEADLINE;
	struct child nobody = { 0 };

	for (int64_t now = clock_monotonic(); now < deadline; now = clock_monotonic()) {
		show_progress(watch, display);
		const enum child_wake wake =
			result->followed
				? child_wait(&nobody, MIN(now + FOLLOWING_TICK, deadline))
				: child_wait(watch->child,
					     MIN(now + tick_of(watch, display, now), deadline));

		/* Ctrl-C may have ended the command before we have seen the signal ourselves. */
		if (wake == CHILD_INTERRUPTED || (wake == CHILD_ENDED && child_take_interrupt())) {
			const bool first = result->ending != ENDED_BY_INTERRUPT;

			deadline = watch->child->pid && first ? clock_monotonic() + GRACE : 0;
			result->ending = ENDED_BY_INTERRUPT;
		}
		if (targets_have_ended(watch, result))
			return;
	}
	if (result->ending != ENDED_BY_INTERRUPT)
		result->ending = ENDED_BY_DURATION;
}

void watch_run(const struct watch *watch, struct watch_result *result)
{
	const struct request *request = watch->request;
	const struct child *child = watch->child;
	struct display display = { .on_terminal = progress_wanted() };

	*result = (struct watch_result){ .ending = ENDED_BY_ITSELF };
	if (display.on_terminal && !request->command && !request->duration)
		message_plain("pcrecord: Press Ctrl-C to stop profiling");
	wait_for_ending(watch, &display, result);
	result->elapsed =
		(child->ended && !result->followed ? child->end_time : clock_monotonic()) -
		watch->start;
	progress_erase(&display.line);
	result->survivors.count = 0;
	if (request_profiles_command(request) && child->ended &&
	    result->ending != ENDED_BY_INTERRUPT)
		list_survivors(watch->live, &result->survivors);
}

int watch_see_command_out(struct child *child, enum ending ending)
{
	/*
	 * If the time is up or the targets have exited, a command that still runs has no more
	 * purpose.
	 */
	const bool ends_it = child_wait(child, 0) != CHILD_ENDED && ending != ENDED_BY_INTERRUPT;

	if (ends_it) {
		message_plain("pcrecord: %s: ending %s",
			      ending == ENDED_BY_DURATION ? "the time is up"
							  : "the targets have exited",
			      child->name);
		kill(child->pid, SIGTERM);
	}
	if (child_wait(child, ends_it ? clock_monotonic() + GRACE : 0) != CHILD_ENDED)
		message_plain("pcrecord: the profile is saved; waiting for %s (pid %d) to end",
			      child->name, child->pid);
	while (child_wait(child, CHILD_NO_DEADLINE) != CHILD_ENDED)
		continue;
	if (ends_it && WIFSIGNALED(child->status) && WTERMSIG(child->status) == SIGTERM)
		return 0;
	child_report_failure(child);
	return child_exit_status(child);
}
