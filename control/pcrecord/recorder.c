/*
 * Each run forks the command and holds it before its exec, opens the events on it, lets it go, and
 * watches it to the end. What the run was is then stored in it as properties (see
 * lib/config/recording.h). With --repeat the next run is added to the same session, unless this
 * one failed or was interrupted.
 */
#include "control/pcrecord/recorder.h"

#include <inttypes.h>
#include <signal.h>
#include <sys/param.h>
#include <sys/wait.h>

#include "control/pcrecord/frequency.h"
#include "control/pcrecord/machine_load.h"
#include "control/pcrecord/repeat_input.h"
#include "control/pcrecord/summary.h"
#include "control/pcrecord/watch.h"
#include "daemon/live/job.h"
#include "daemon/runtimes/node/node.h"
#include "lib/base/clock.h"
#include "lib/base/message.h"
#include "lib/base/text.h"
#include "lib/base/thread.h"
#include "lib/config/recording.h"
#include "lib/config/wall_clock.h"
#include "lib/store/reader.h"

enum {
	INTERRUPTED_STATUS = 128 + SIGINT
};

struct recorder {
	const struct request *request;
	char *command_line; /* or NULL */
	struct repeat_input input;
	struct job job;
	struct destination destination;
	struct child child;         /* of the present run */
	struct machine_times began; /* of the present run */
	enum ending ending;         /* how the last run ended */
	struct summary summary;
	VECTOR(uint64_t) taken; /* the samples of each run */

	pthread_mutex_t mutex;
	text_list shown_warnings; /* so that each repeat does not give them again */
};

static void recorder_free(struct recorder *recorder)
{
	child_abandon(&recorder->child);
	destination_free(&recorder->destination);
	job_free(&recorder->job);
	repeat_input_close(&recorder->input);
	VECTOR_FREE(&recorder->summary.survivors);
	VECTOR_FREE(&recorder->taken);
	text_list_free(&recorder->shown_warnings);
	free(recorder->command_line);
}

static void show_warning(void *context, const char *text)
{
	struct recorder *recorder = context;
	HOLD(&recorder->mutex);

	if (text_list_has(&recorder->shown_warnings, text))
		return;
	VECTOR_PUSH(&recorder->shown_warnings, xstrdup(text));
	message_warning("%s", text);
}

static char *join_command(char *const *command)
{
	struct buffer line = { 0 };

	for (; *command; command++) {
		text_add_shell_word(&line, *command);
		if (command[1])
			buffer_add_byte(&line, ' ');
	}
	return buffer_take_text(&line);
}

static void describe_job(const struct job *job, const struct setup *setup)
{
	message_plain("pcrecord: target: %s", job->options.target);
	VECTOR_EACH(event, &job->events) {
		AUTO_FREE char *spec = event_spec(event);

		message_plain("pcrecord: event: %s", spec);
	}
	message_plain("pcrecord: call-graph depth: %" PRIu64, setup->stack_depth);
}

static bool make_job(struct recorder *recorder, struct error *err)
{
	const struct request *request = recorder->request;
	struct job *job = &recorder->job;

	if (!job_make(job, &request->setup, err) ||
	    (request->frequency && !frequency_apply(&job->events, request->frequency, err)))
		return false;
	VECTOR_EACH(warning, &job->warnings)
		show_warning(recorder, *warning);
	recorder->summary.sample_time = frequency_sample_time(&job->events);
	VECTOR_EACH(event, &job->events)
		recorder->summary.samples_kernel |=
			event->about.kernel && strcmp(event->about.name, WALL_CLOCK) != 0;
	job->options.collector = "pcrecord";
	job->options.store.keep_steps = true;
	job->options.warn = show_warning;
	job->options.context = recorder;
	if (request_profiles_command(request)) {
		job->options.scope = SCOPE_COMMAND;
		job->options.target = recorder->command_line;
	}
	if (request->verbose)
		describe_job(job, job->options.setup);
	return true;
}

static bool prepare(struct recorder *recorder, struct error *err)
{
	const struct request *request = recorder->request;

	if (request->repeats > 1 && (!repeat_input_open(&recorder->input, err) ||
				     !repeat_input_reset(&recorder->input, err)))
		return false;
	if (request_profiles_command(request))
		node_ask_for_maps(request->command);
	if (request->command) {
		recorder->command_line = join_command(request->command);
		if (!child_start(&recorder->child, request->command, err))
			return false;
	}
	child_catch_signals();
	signal(SIGPIPE, SIG_IGN);
	signal(SIGXFSZ, SIG_IGN);
	if (!make_job(recorder, err) ||
	    !destination_open(&recorder->destination, request, &recorder->job.options.store,
			      recorder->command_line, err))
		return false;
	recorder->job.options.directory = recorder->destination.directory;
	return true;
}

static void set_number(struct live *live, const char *key, int64_t number)
{
	AUTO_FREE char *text = xasprintf("%" PRId64, number);

	live_set_property(live, key, text);
}

static void store_beginning(const struct recorder *recorder, const struct watch *watch)
{
	const struct request *request = recorder->request;

	if (request->command)
		live_set_property(watch->live, RECORDING_COMMAND, recorder->command_line);
	if (request->name)
		live_set_property(watch->live, RECORDING_NAME, request->name);
	if (request->repeats) {
		set_number(watch->live, RECORDING_REPEAT, (int64_t)watch->repeat);
		set_number(watch->live, RECORDING_REPEATS, (int64_t)request->repeats);
	}
}

/*
 * The kernel reports CPU time only for a command that has ended, and not for what it left behind.
 */
static bool has_cpu_times(const struct watch *watch, const struct watch_result *result)
{
	return request_profiles_command(watch->request) && watch->child->ended && !result->followed;
}

static void store_ending(const struct watch *watch, const struct watch_result *result,
			 const struct machine_times *began)
{
	const struct child *child = watch->child;
	const bool whole =
		request_profiles_command(watch->request) && result->ending == ENDED_BY_ITSELF;

	live_set_property(watch->live, RECORDING_KIND,
			  whole ? RECORDING_KIND_COMMAND : RECORDING_KIND_WINDOW);
	set_number(watch->live, RECORDING_STARTED_NS,
		   clock_wall() - (clock_monotonic() - watch->start));
	set_number(watch->live, RECORDING_ELAPSED_NS, result->elapsed);
	if (child->ended && WIFSIGNALED(child->status))
		set_number(watch->live, RECORDING_SIGNAL, WTERMSIG(child->status));
	else if (child->ended)
		set_number(watch->live, RECORDING_EXIT_STATUS, WEXITSTATUS(child->status));
	if (has_cpu_times(watch, result)) {
		set_number(watch->live, RECORDING_USER_NS, child->user_time);
		set_number(watch->live, RECORDING_SYSTEM_NS, child->system_time);
		set_number(watch->live, RECORDING_LOAD_PERCENT,
			   machine_load_percent(began, child->user_time + child->system_time));
	}
}

static void add_times(struct summary *summary, const struct watch *watch,
		      const struct watch_result *result)
{
	if (!summary->timed_runs++ || result->elapsed < summary->shortest)
		summary->shortest = result->elapsed;
	summary->longest = MAX(summary->longest, result->elapsed);
	summary->elapsed += result->elapsed;
	summary->user += watch->child->user_time;
	summary->system += watch->child->system_time;
	summary->lacks_cpu_times |= !has_cpu_times(watch, result);
}

static void add_to_summary(struct summary *summary, const struct watch *watch,
			   const struct watch_result *result)
{
	if (!summary->runs++ || (result->ending != ENDED_BY_INTERRUPT && !watch->child->status))
		add_times(summary, watch, result);
	summary->watched_locks = live_has_source(watch->live, "locks");
	VECTOR_FREE(&summary->survivors);
	summary->survivors = result->survivors;
}

static bool start_run(struct recorder *recorder, struct watch *watch, struct error *err)
{
	struct live_options *options = &recorder->job.options;

	options->launched = recorder->request->command ? (uint32_t)recorder->child.pid : 0;
	if (options->scope == SCOPE_COMMAND) {
		options->pids.count = 0;
		VECTOR_PUSH(&options->pids, (uint32_t)recorder->child.pid);
	}
	watch->live = live_open(options, err);
	if (!watch->live)
		return false;
	store_beginning(recorder, watch);
	if (!live_start(watch->live, err))
		return false;
	if (watch->repeat == 1)
		message_plain("pcrecord: Profiler started");
	recorder->began = machine_times_now();
	watch->start = clock_monotonic();
	return !recorder->child.held || child_release(&recorder->child, err);
}

static bool record_run(struct recorder *recorder, struct error *err)
{
	struct watch watch = { .request = recorder->request,
			       .destination = &recorder->destination,
			       .child = &recorder->child,
			       .repeat = recorder->summary.runs + 1 };
	struct collector_progress last = { 0 };
	struct watch_result result;
	struct error ignored;

	if (!start_run(recorder, &watch, err)) {
		if (watch.live)
			live_close(watch.live, NULL, &ignored);
		child_abandon(&recorder->child);
		return false;
	}
	watch_run(&watch, &result);
	recorder->ending = result.ending;
	store_ending(&watch, &result, &recorder->began);
	add_to_summary(&recorder->summary, &watch, &result);
	const bool saved = live_close(watch.live, &last, err);

	recorder->summary.samples += last.samples;
	VECTOR_PUSH(&recorder->taken, last.samples);
	recorder->summary.lost += last.lost;
	return saved || fail_context(err, "the end of the profile was not saved");
}

/* Runs after a failure would mostly measure the failure. */
static bool goes_on(struct recorder *recorder, int *status)
{
	const struct request *request = recorder->request;

	if (recorder->summary.runs >= request->repeats || recorder->ending == ENDED_BY_INTERRUPT)
		return false;
	*status = watch_see_command_out(&recorder->child, recorder->ending);
	recorder->child = (struct child){ 0 };
	if (child_take_interrupt())
		recorder->ending = ENDED_BY_INTERRUPT;
	return !*status && recorder->ending != ENDED_BY_INTERRUPT;
}

static bool record_runs(struct recorder *recorder, int *status, struct error *err)
{
	while (record_run(recorder, err) && repeat_input_reset(&recorder->input, err)) {
		if (!goes_on(recorder, status))
			return true;
		if (!child_start(&recorder->child, recorder->request->command, err))
			break;
	}
	return false;
}

static void take_stock(struct recorder *recorder)
{
	const char *session = recorder->destination.current;
	struct summary *summary = &recorder->summary;

	summary->dropped =
		session_dropped_samples(session, recorder->taken.items, recorder->taken.count);
	summary->has_data = summary->samples || !session_lacks(session, READ_LOCKS | READ_PATHS);
}

/* Returns the exit status, which is never 0 if runs are missing. */
static int explain_missing_runs(const struct recorder *recorder, int status)
{
	const bool interrupted = recorder->ending == ENDED_BY_INTERRUPT;

	message_plain("pcrecord: stopped after run %" PRIu64 " of %" PRIu64 "%s",
		      recorder->summary.runs, recorder->request->repeats,
		      interrupted ? ""
				  : ", which failed. To repeat a command whatever its status, use "
				    "sh -c 'COMMAND || true'");
	return status ? status : INTERRUPTED_STATUS;
}

int recorder_run(const struct request *request)
{
	AUTO(recorder_free)
	struct recorder recorder = { .request = request,
				     .input = REPEAT_INPUT_UNUSED,
				     .mutex = PTHREAD_MUTEX_INITIALIZER };
	struct destination *destination = &recorder.destination;
	const struct summary *summary = &recorder.summary;
	struct error err;
	int status = 0;

	if (!prepare(&recorder, &err))
		return message_error("%s", err.message);
	bool good = record_runs(&recorder, &status, &err);

	take_stock(&recorder);
	/* An empty recording is kept only where it takes nothing away, not even a name. */
	const bool keeps = summary->runs && (summary->has_data || request->append != APPEND_NEVER ||
					     (!destination->displaces && !request->name));

	if (keeps)
		good = destination_keep(destination, good ? &err : NULL) && good;
	else
		destination_discard(destination);
	if (recorder.child.pid && summary->runs)
		status = watch_see_command_out(&recorder.child, recorder.ending);
	if (!good)
		return message_error("%s", err.message);
	if (summary->runs < request->repeats)
		status = explain_missing_runs(&recorder, status);
	summary_print(summary, destination, keeps);
	return status;
}
