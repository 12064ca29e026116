#include "control/pcrecord/recorder.h"

#include <errno.h>
#include <inttypes.h>
#include <signal.h>
#include <sys/param.h>
#include <sys/wait.h>
#include <unistd.h>

#include "control/common/child.h"
#include "control/common/next_report.h"
#include "control/common/progress.h"
#include "control/common/rotation.h"
#include "control/common/shell_word.h"
#include "daemon/live/job.h"
#include "daemon/pcprofd/lock.h"
#include "lib/base/clock.h"
#include "lib/base/message.h"
#include "lib/store/directory.h"

#define TICK (250 * MILLISECOND)
/* How long the recording follows a command that has been interrupted. */
#define GRACE (2 * SECOND)

struct recorder {
	const struct recorder_request *request;
	struct child child;
	struct job job;
	struct lock lock;
	struct rotation rotation;
	struct live *live;
	bool watches_locks, timed_out, store_failing;
};

static void recorder_free(struct recorder *recorder)
{
	child_abandon(&recorder->child);
	lock_release(&recorder->lock);
	job_free(&recorder->job);
}

static void show_warning(void *context, const char *text)
{
	(void)context;
	message_warning("%s", text);
}

static void aim_at_command(struct job *job, char *const *command, pid_t pid)
{
	struct buffer line = { 0 };

	for (; *command; command++) {
		shell_word_add(&line, *command);
		if (command[1])
			buffer_add_byte(&line, ' ');
	}
	free(job->target);
	job->options.target = job->target = buffer_take_text(&line);
	job->options.scope = SCOPE_COMMAND;
	VECTOR_PUSH(&job->options.pids, (uint32_t)pid);
}

static void describe_job(const struct job *job)
{
	message_plain("pcrecord: target: %s", job->target);
	VECTOR_EACH(event, &job->events) {
		AUTO_FREE char *spec = event_spec(event);

		message_plain("pcrecord: event: %s", spec);
	}
	message_plain("pcrecord: call-graph depth: %u", job->options.stack_depth);
}

static bool prepare(struct recorder *recorder, struct error *err)
{
	const struct recorder_request *request = recorder->request;
	struct job *job = &recorder->job;

	/* First, so that the command does not inherit the collector's limits or signal mask. */
	if (request->command && !child_start(&recorder->child, request->command, err))
		return false;
	child_catch_signals();
	signal(SIGPIPE, SIG_IGN);
	signal(SIGXFSZ, SIG_IGN);
	if (!job_make(job, &request->setup, err))
		return false;
	VECTOR_EACH(warning, &job->warnings)
		show_warning(NULL, *warning);
	job->options.collector = "pcrecord";
	job->options.directory = request->directory;
	job->options.warn = show_warning;
	if (request->command && !request->system_wide)
		aim_at_command(job, request->command, recorder->child.pid);
	if (request->verbose)
		describe_job(job);
	if (session_directory_create_personal(request->directory, &job->options.store, err) &&
	    lock_take(&recorder->lock, request->directory, err))
		return true;
	return fail(err, "%s\nChoose another directory with -d DIR.", err->message);
}

static bool start_sampling(struct recorder *recorder, struct error *err)
{
	recorder->live = live_open(&recorder->job.options, err);
	if (!recorder->live || !live_start(recorder->live, err))
		return false;
	recorder->watches_locks = live_watches_locks(recorder->live);
	message_plain("pcrecord: Profiler started");
	return !recorder->child.held || child_release(&recorder->child, err);
}

/* A session that was recorded under sudo is root's, even in a directory of the user's. */
static bool check_appendable(const char *directory, struct error *err)
{
	AUTO_FREE char *session = session_path(directory, SESSION_CURRENT);

	return !access(session, W_OK) || errno != EACCES ||
	       fail(err,
		    "cannot add to %s: it is not yours to write. Use sudo, or leave out "
		    "--append",
		    session);
}

static bool begin(struct recorder *recorder, struct error *err)
{
	const struct recorder_request *request = recorder->request;
	struct error trouble;

	if (request->append ? !check_appendable(request->directory, err)
			    : !rotation_begin(&recorder->rotation, request->directory, err))
		return false;
	if (start_sampling(recorder, err)) {
		if (!rotation_finish(&recorder->rotation, &trouble))
			message_warning("%s", trouble.message);
		return true;
	}
	if (recorder->live)
		live_close(recorder->live, NULL, &trouble);
	if (!rotation_undo(&recorder->rotation, &trouble))
		message_warning("%s", trouble.message);
	return false;
}

static bool targets_have_ended(const process_id_list *processes)
{
	VECTOR_EACH(process, processes)
		if (process_id_alive(*process))
			return false;
	return processes->count;
}

static void watch_store(struct recorder *recorder, const struct collector_progress *progress)
{
	const bool failing = *progress->store_error.message;

	if (failing && !recorder->store_failing)
		message_warning(
			"samples are waiting in memory until the session can be written: %s",
			progress->store_error.message);
	recorder->store_failing = failing;
}

static void record_until_done(struct recorder *recorder)
{
	const struct recorder_request *request = recorder->request;
	const bool on_terminal = progress_wanted();
	const int64_t start = clock_monotonic();
	int64_t deadline = request->duration ? start + request->duration : CHILD_NO_DEADLINE;
	struct progress_line line = { 0 };
	bool interrupted = false;

	if (on_terminal && !request->command && !request->duration)
		message_plain("pcrecord: Press Ctrl-C to stop profiling");
	for (int64_t now = start; now < deadline; now = clock_monotonic()) {
		const enum child_wake wake =
			child_wait(&recorder->child, MIN(now + TICK, deadline));
		struct collector_progress progress;

		if (wake == CHILD_ENDED || targets_have_ended(&request->setup.processes))
			break;
		if (wake == CHILD_INTERRUPTED) {
			deadline = request->command && !interrupted ? clock_monotonic() + GRACE : 0;
			interrupted = true;
		}
		live_progress(recorder->live, &progress);
		watch_store(recorder, &progress);
		if (on_terminal)
			progress_draw(&line, clock_monotonic() - start, &progress);
	}
	progress_erase(&line);
	recorder->timed_out = !interrupted && request->command && !recorder->child.ended;
}

/* Returns the status to pass on. */
static int see_command_out(struct recorder *recorder)
{
	struct child *child = &recorder->child;

	if (child_wait(child, 0) != CHILD_ENDED && recorder->timed_out) {
		message_plain("pcrecord: the time is up: ending %s", child->name);
		kill(child->pid, SIGTERM);
	}
	if (child_wait(child, recorder->timed_out ? clock_monotonic() + GRACE : 0) != CHILD_ENDED)
		message_plain("pcrecord: the profile is saved; waiting for %s (pid %d) to end",
			      child->name, child->pid);
	while (child_wait(child, CHILD_NO_DEADLINE) != CHILD_ENDED)
		continue;
	if (recorder->timed_out && WIFSIGNALED(child->status) && WTERMSIG(child->status) == SIGTERM)
		return 0;
	child_report_failure(child);
	return child_exit_status(child);
}

static void suggest_report(const struct recorder *recorder)
{
	const struct recorder_request *request = recorder->request;
	AUTO_FREE char *command =
		next_report(request->directory, recorder->watches_locks      ? "--locks"
						: request->setup.paths.count ? "--paths"
						: request->setup.stack_depth ? "-c --inclusive -t1"
									     : "-l -t1");

	message_plain("Next: %s", command);
}

static void summarize(const struct recorder *recorder, const struct collector_progress *last)
{
	const struct recorder_request *request = recorder->request;
	AUTO_FREE char *session = session_path(request->directory, SESSION_CURRENT);

	message_plain("\nProfiling done.\nTook %" PRIu64 " sample%s into %s.", last->samples,
		      last->samples == 1 ? "" : "s", session);
	if (last->lost)
		message_warning("%" PRIu64 " samples were lost: give the event a larger count, or "
				"raise --cpu-buffer-size",
				last->lost);
	if (last->samples || recorder->watches_locks || request->setup.paths.count)
		suggest_report(recorder);
	else
		message_plain("Samples come only from time on a CPU, and the target used too "
			      "little. Give it more work, or sample faster: -e CPU_CLOCK:50000");
}

int recorder_run(const struct recorder_request *request)
{
	AUTO(recorder_free) struct recorder recorder = { .request = request };
	struct collector_progress last = { 0 };
	struct error err;

	if (!prepare(&recorder, &err) || !begin(&recorder, &err))
		return message_error("%s", err.message);
	record_until_done(&recorder);
	const bool saved = live_close(recorder.live, &last, &err);

	lock_release(&recorder.lock);
	const int status = request->command ? see_command_out(&recorder) : 0;

	if (!saved)
		return message_error("the end of the profile was not saved: %s", err.message);
	summarize(&recorder, &last);
	return status;
}
