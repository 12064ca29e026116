#include "control/recording.h"

#include <inttypes.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#include "control/child.h"
#include "control/progress.h"
#include "control/rotation.h"
#include "daemon/service/job.h"
#include "daemon/service/lock.h"
#include "lib/base/clock.h"
#include "lib/base/message.h"
#include "lib/store/directory.h"

#define TICK (250 * MILLISECOND)
/* How long the recording follows a command that has been interrupted. */
#define GRACE (2 * SECOND)

#define PLAIN_CHARACTERS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_-+=.,:/@%"

struct recording {
	const struct recording_request *request;
	struct child child;
	struct job job;
	struct lock lock;
	struct rotation rotation;
	struct live *live;
	bool timed_out, store_failing;
};

static void recording_free(struct recording *recording)
{
	child_abandon(&recording->child);
	lock_release(&recording->lock);
	job_free(&recording->job);
}

static void show_warning(void *context, const char *text)
{
	(void)context;
	message_warning("%s", text);
}

/* Quotes it where a shell would need that. */
static void add_word(struct buffer *out, const char *word)
{
	const char *quote = *word && !word[strspn(word, PLAIN_CHARACTERS)] ? "" : "'";

	buffer_add_text(out, quote);
	for (; *word; word++) {
		if (*word == '\'')
			buffer_add_text(out, "'\\'");
		buffer_add_byte(out, (uint8_t)*word);
	}
	buffer_add_text(out, quote);
}

static void aim_at_command(struct job *job, char *const *command, pid_t pid)
{
	struct buffer line = { 0 };

	for (; *command; command++) {
		add_word(&line, *command);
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

static bool prepare(struct recording *recording, struct error *err)
{
	const struct recording_request *request = recording->request;
	struct job *job = &recording->job;

	/* First, so that the command inherits none of the collector's limits and signal settings.
	 */
	if (request->command && !child_start(&recording->child, request->command, err))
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
		aim_at_command(job, request->command, recording->child.pid);
	if (request->verbose)
		describe_job(job);
	if (session_directory_create_personal(request->directory, &job->options.store, err) &&
	    lock_take(&recording->lock, request->directory, err))
		return true;
	return fail(err, "%s\nChoose another directory with -d DIR.", err->message);
}

static bool start_sampling(struct recording *recording, struct error *err)
{
	recording->live = live_open(&recording->job.options, err);
	if (!recording->live || !live_start(recording->live, err))
		return false;
	message_plain("pcrecord: Profiler started");
	return !recording->child.held || child_release(&recording->child, err);
}

static bool begin(struct recording *recording, struct error *err)
{
	const struct recording_request *request = recording->request;
	struct error trouble;

	if (!request->append && !rotation_begin(&recording->rotation, request->directory, err))
		return false;
	if (start_sampling(recording, err)) {
		if (!rotation_finish(&recording->rotation, &trouble))
			message_warning("%s", trouble.message);
		return true;
	}
	if (recording->live)
		live_close(recording->live, NULL, &trouble);
	if (!rotation_undo(&recording->rotation, &trouble))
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

static void watch_store(struct recording *recording, const struct collector_progress *progress)
{
	const bool failing = *progress->store_error.message;

	if (failing && !recording->store_failing)
		message_warning(
			"samples are waiting in memory until the session can be written: %s",
			progress->store_error.message);
	recording->store_failing = failing;
}

static int64_t earlier(int64_t a, int64_t b)
{
	return a < b ? a : b;
}

static void record_until_done(struct recording *recording)
{
	const struct recording_request *request = recording->request;
	const bool on_terminal = progress_wanted();
	const int64_t start = clock_monotonic();
	int64_t deadline = request->duration ? start + request->duration : CHILD_NO_DEADLINE;
	struct progress_line line = { 0 };
	bool interrupted = false;

	if (on_terminal && !request->command && !request->duration)
		message_plain("pcrecord: Press Ctrl-C to stop profiling");
	for (int64_t now = start; now < deadline; now = clock_monotonic()) {
		const enum child_wake wake =
			child_wait(&recording->child, earlier(now + TICK, deadline));
		struct collector_progress progress;

		if (wake == CHILD_ENDED || targets_have_ended(&request->setup.processes))
			break;
		if (wake == CHILD_INTERRUPTED) {
			deadline = request->command && !interrupted ? clock_monotonic() + GRACE : 0;
			interrupted = true;
		}
		live_progress(recording->live, &progress);
		watch_store(recording, &progress);
		if (on_terminal)
			progress_draw(&line, clock_monotonic() - start, &progress);
	}
	progress_erase(&line);
	recording->timed_out = !interrupted && request->command && !recording->child.ended;
}

/* Returns the status to pass on. */
static int see_command_out(struct recording *recording)
{
	struct child *child = &recording->child;

	if (child_wait(child, 0) != CHILD_ENDED && recording->timed_out) {
		message_plain("pcrecord: the time is up: ending %s", child->name);
		kill(child->pid, SIGTERM);
	}
	if (child_wait(child, recording->timed_out ? clock_monotonic() + GRACE : 0) != CHILD_ENDED)
		message_plain("pcrecord: the profile is saved; waiting for %s (pid %d) to end",
			      child->name, child->pid);
	while (child_wait(child, CHILD_NO_DEADLINE) != CHILD_ENDED)
		continue;
	if (recording->timed_out && WIFSIGNALED(child->status) &&
	    WTERMSIG(child->status) == SIGTERM)
		return 0;
	child_report_failure(child);
	return child_exit_status(child);
}

static void suggest_reports(const struct recording_request *request)
{
	AUTO(buffer_free) struct buffer where = { 0 };

	if (strcmp(request->directory, SESSION_LOCAL_DIRECTORY) != 0) {
		buffer_add_text(&where, " --session-dir=");
		add_word(&where, request->directory);
	}
	message_plain("Next: pcreport%s %s", buffer_text(&where),
		      request->setup.locks         ? "--locks"
		      : request->setup.paths.count ? "--paths"
		      : request->setup.stack_depth ? "-c -t1"
						   : "-l -t1");
}

static void summarize(const struct recording_request *request,
		      const struct collector_progress *last)
{
	AUTO_FREE char *session = session_path(request->directory, SESSION_CURRENT);

	message_plain("\nProfiling done.\nTook %" PRIu64 " sample%s into %s.", last->samples,
		      last->samples == 1 ? "" : "s", session);
	if (last->lost)
		message_warning("%" PRIu64 " samples were lost: give the event a larger count, or "
				"raise --cpu-buffer-size",
				last->lost);
	if (last->samples || request->setup.locks || request->setup.paths.count)
		suggest_reports(request);
	else
		message_plain("Samples come only from time on a CPU, and the target used too "
			      "little. Give it more work, or sample faster: -e CPU_CLOCK:50000");
}

int recording_run(const struct recording_request *request)
{
	AUTO(recording_free) struct recording recording = { .request = request };
	struct collector_progress last = { 0 };
	struct error err;

	if (!prepare(&recording, &err) || !begin(&recording, &err))
		return message_error("%s", err.message);
	record_until_done(&recording);
	const bool saved = live_close(recording.live, &last, &err);

	lock_release(&recording.lock);
	const int status = request->command ? see_command_out(&recording) : 0;

	if (!saved)
		return message_error("the end of the profile was not saved: %s", err.message);
	summarize(request, &last);
	return status;
}
