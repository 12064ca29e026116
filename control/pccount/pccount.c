/* pccount: counts events for a command, for running tasks or for whole CPUs. */
#include <inttypes.h>
#include <unistd.h>

#include "control/common/child.h"
#include "control/common/event_option.h"
#include "control/pccount/meters.h"
#include "control/pccount/output.h"
#include "control/pccount/summary.h"
#include "events/cpu.h"
#include "lib/base/clock.h"
#include "lib/base/file.h"
#include "lib/base/memory.h"
#include "lib/base/message.h"
#include "lib/base/options.h"
#include "lib/base/output_file.h"
#include "lib/base/resource_limit.h"

/* How often to look whether attached tasks have exited. */
#define EXIT_CHECK_INTERVAL (100 * MILLISECOND)
#define REPEAT_ADVICE                                                                              \
	"repeat a command with 'pcrecord --repeat=N', and compare the recordings with pcreport"

struct request {
	int target_option; /* its letter; 0 for a command */
	struct count_target target;
	text_list events;
	const char *output;
	int64_t interval;        /* 0 for one total */
	uint64_t interval_count; /* 0 for no end */
	bool by_thread, by_cpu, brief, verbose, detailed;
};

struct counting {
	const struct request *request;
	struct child child;
	struct meters meters;
	struct count_layout layout;
	struct output_file output;
	omission_list omissions;
	int64_t started; /* on the monotonic clock */
};

static const struct option_spec options[] = {
	{ 0, NULL, NULL, "What to count in place of a command, which then only sets the time" },
	{ 'p', "process-list", "PIDS", "running processes, until they exit or Ctrl-C" },
	{ 'r', "thread-list", "TIDS", "running threads, until they exit or Ctrl-C" },
	{ 'C', "cpu-list", "CPUS", "whole CPUs, such as 0,2-3, until Ctrl-C" },
	{ 's', "system-wide", NULL, "every CPU, until Ctrl-C" },
	{ 'a', "all-cpus", NULL, "perf's spelling of -s" },
	{ 0, NULL, NULL, "Events and output" },
	{ 'e', "events", "EVENTS",
	  "name[:unitmask[:kernel[:user]]],... (default: the usual eight)" },
	{ 'd', "detailed", NULL, "add the reads and misses of the caches to the usual events" },
	{ 't', "separate-thread", NULL, "with -p or -r: a count for each thread" },
	{ 'c', "separate-cpu", NULL, "with -s or -C: a count for each CPU" },
	{ 'i', "time-interval", "MS[:N]",
	  "print the counts of every MS milliseconds, and stop after N times" },
	{ 'b', "brief-format", NULL, "print comma-separated values" },
	{ 'f', "output-file", "FILE", "write to FILE, not to standard output" },
	{ 'V', "verbose", NULL, "show how each event is encoded" },
};

static const struct option_habit perf_habits[] = {
	{ "--repeat", REPEAT_ADVICE },
	{ "--pid", "use -p PIDS" },
	{ "--tid", "use -r TIDS" },
	{ "-o", "use -f FILE" },
	{ "-x -j --field-separator --json-output", "use -b, for comma-separated values" },
	{ "-I --interval-print --interval-count --timeout", "use -i MS[:N]" },
	{ "-A --no-aggr --per-core", "use -c, for a count on each CPU" },
	{ "--per-thread", "use -t, with -p" },
	{ "--all-user", "give the event perf's modifier, as in -e cycles:u" },
	{ "--all-kernel", "give the event perf's modifier, as in -e cycles:k" },
	{ "-G --cgroup", "record the cgroup with 'pcrecord --cgroup=PATH'" },
	{ "-M --metrics --topdown",
	  "name the events with -e; the rates that they allow are printed" },
	{ 0 },
};

static bool take_interval(struct request *request, const char *value, struct error *err)
{
	AUTO_FREE char *length = xstrndup(value, strcspn(value, ":"));
	const char *count = strchr(value, ':');
	uint64_t milliseconds;

	if (!parse_number(length, 1, INT32_MAX, &milliseconds, err))
		return fail_context(err, "the length, in milliseconds");
	request->interval = (int64_t)milliseconds * MILLISECOND;
	return !count || parse_number(count + 1, 1, INT32_MAX, &request->interval_count, err);
}

static bool take_target(struct request *request, int id, const char *value, struct error *err)
{
	struct count_target *target = &request->target;

	if (request->target_option && request->target_option != id)
		return fail(err, "cannot be combined with -%c", request->target_option);
	request->target_option = id;
	target->scope = id == 'p' ? COUNT_PROCESSES : id == 'r' ? COUNT_THREADS : COUNT_CPUS;
	return value ? parse_number_list(value, &target->ids, err) : cpu_online(&target->ids, err);
}

static bool take_option(void *context, int id, const char *value, struct error *err)
{
	struct request *request = context;

	if (strchr("prCsa", id))
		return take_target(request, id == 'a' ? 's' : id, value, err);
	if (id == 'i')
		return take_interval(request, value, err);
	if (id == 'e')
		return event_option_split(&request->events, value, err);
	if (id == 'f') {
		request->output = value;
		return *value || fail(err, "the value is empty");
	}
	request->by_thread |= id == 't';
	request->by_cpu |= id == 'c';
	request->detailed |= id == 'd';
	request->brief |= id == 'b';
	request->verbose |= id == 'V';
	return true;
}

static bool check_request(const struct request *request, const char *command, struct error *err)
{
	const enum count_scope scope = request->target.scope;

	/* perf's -r is a number of repeats, which must not be taken for some other program's
	 * thread. */
	if (command && request->target_option == 'r')
		return fail(
			err,
			"-r names threads, and takes no command. For perf's -r, " REPEAT_ADVICE);
	if (command && request->by_thread && !command[strspn(command, "0123456789,")])
		return fail(err, "-t keeps threads apart. For perf's -t, write -r %s", command);
	if (request->detailed && request->events.count)
		return fail(err, "-d adds to the usual events, so it does not go with -e");
	if (!command && !request->target.ids.count)
		return fail(err, "nothing to count: give a command, or one of -p, -r, -C and -s");
	if (request->by_thread && scope != COUNT_PROCESSES && scope != COUNT_THREADS)
		return fail(err, "--separate-thread needs --process-list or --thread-list");
	if (request->by_cpu && scope != COUNT_CPUS)
		return fail(err, "--separate-cpu needs --system-wide or --cpu-list");
	return true;
}

static void request_free(struct request *request)
{
	VECTOR_FREE(&request->target.ids);
	text_list_free(&request->events);
}

static char *describe_subject(const struct request *request, const char *command)
{
	struct buffer text = { 0 };

	if (command || request->target_option == 's') {
		text_add_printable(&text, command ? command : "the whole system");
		buffer_add_byte(&text, ':');
		return buffer_take_text(&text);
	}
	buffer_printf(&text, "the following specified %s:",
		      request->target.scope == COUNT_CPUS      ? "CPU(s)"
		      : request->target.scope == COUNT_THREADS ? "thread(s)"
							       : "process(es)");
	VECTOR_EACH(id, &request->target.ids)
		buffer_printf(&text, "%s%" PRIu32, id == request->target.ids.items ? " " : ", ",
			      *id);
	return buffer_take_text(&text);
}

static bool resolve(const struct request *request, event_list *events, omission_list *omissions,
		    struct error *err)
{
	AUTO(machine_free) struct machine machine;
	AUTO(text_list_free) text_list warnings = { 0 };

	machine_init(&machine, SYSFS);
	if (request->events.count ? !events_resolve_on(&machine, &request->events, EVENT_COUNT,
						       events, &warnings, err)
				  : !events_resolve_usual_counts(&machine, request->detailed,
								 events, omissions, err))
		return false;
	VECTOR_EACH(warning, &warnings)
		message_warning("%s", *warning);
	VECTOR_EACH(event, events)
		VECTOR_EACH(encoding, &event->encodings)
			if (request->verbose)
				message_plain("%s: type %" PRIu32 ", config 0x%" PRIx64,
					      event->about.name, encoding->attr.type,
					      (uint64_t)encoding->attr.config);
	return true;
}

static void add_summary(struct buffer *out, const struct counting *counting, const count_rows *rows)
{
	const struct child *child = &counting->child;
	const struct count_times times = {
		.elapsed = (child->ended ? child->end_time : clock_monotonic()) - counting->started,
		.user = child->user_time,
		.system = child->system_time,
		.has_cpu_times = child->ended && !counting->request->target_option,
		.whole_cpus = counting->request->target.scope == COUNT_CPUS,
		.user_code_only = !counting->meters.events->items[0].about.kernel,
	};

	buffer_add_byte(out, '\n');
	count_add_times(out, &times);
	count_add_rates(out, rows, &times);
}

static bool print_counts(struct counting *counting, struct error *err)
{
	const struct request *request = counting->request;
	AUTO_VECTOR count_rows rows = { 0 };
	AUTO(buffer_free) struct buffer text = { 0 };
	uint64_t active_ns;

	if (!meters_read(&counting->meters, &rows, &active_ns, err))
		return false;
	if (request->interval)
		count_add_timestamp(&text, &counting->layout, clock_wall(), request->interval);
	else
		count_add_duration(&text, &counting->layout, active_ns);
	count_add_rows(&text, &counting->layout, &rows);
	if (!request->brief && !request->interval)
		add_summary(&text, counting, &rows);
	/* With intervals, this is said after the first one only. */
	if (!request->brief)
		count_add_omissions(&text, &counting->omissions);
	omission_list_free(&counting->omissions);
	fputs(buffer_text(&text), counting->output.stream);
	return output_file_commit(&counting->output, err);
}

/* Waits until the deadline. False if the counting is over before that. */
static bool goes_on_until(struct counting *counting, int64_t deadline)
{
	const bool has_command = counting->child.pid;

	for (int64_t now; (now = clock_monotonic()) < deadline;) {
		const int64_t check = has_command ? deadline : now + EXIT_CHECK_INTERVAL;
		const enum child_wake wake =
			child_wait(&counting->child, check < deadline ? check : deadline);

		if (has_command ? wake == CHILD_ENDED
				: wake == CHILD_INTERRUPTED ||
					  !count_target_lives(&counting->request->target))
			return false;
	}
	return true;
}

static bool count_until_done(struct counting *counting, struct error *err)
{
	const struct request *request = counting->request;

	for (uint64_t printed = 0; !request->interval_count || printed < request->interval_count;
	     printed++) {
		if (!goes_on_until(counting, request->interval
						     ? clock_monotonic() + request->interval
						     : CHILD_NO_DEADLINE)) {
			meters_switch(&counting->meters, false);
			return print_counts(counting, err);
		}
		if (!print_counts(counting, err))
			return false;
	}
	return true;
}

static bool begin(struct counting *counting, struct error *err)
{
	const struct request *request = counting->request;

	if (!output_file_open(&counting->output, request->output, err))
		return false;
	counting->started = clock_monotonic();
	if (request->target_option)
		meters_switch(&counting->meters, true);
	if (counting->child.pid)
		return child_release(&counting->child, err);
	if (!request->interval_count)
		message_plain("pccount: Press Ctrl-C or 'kill -SIGINT %d' to stop counting",
			      getpid());
	return true;
}

static void counting_end(struct counting *counting)
{
	child_abandon(&counting->child);
	meters_close(&counting->meters);
	output_file_close(&counting->output);
	omission_list_free(&counting->omissions);
}

/* `command` ends in NULL, and may hold nothing else. Returns the exit status. */
static int count(struct request *request, char **command)
{
	AUTO(event_list_free) event_list events = { 0 };
	AUTO_FREE char *subject =
		describe_subject(request, request->target_option ? NULL : command[0]);
	AUTO(counting_end)
	struct counting counting = {
		.request = request,
		.layout = { subject,
			    request->by_cpu      ? "CPU"
			    : request->by_thread ? "Thread ID"
						 : NULL,
			    request->brief },
	};
	struct error err = { 0 };

	if (!resolve(request, &events, &counting.omissions, &err) ||
	    (command[0] && !child_start(&counting.child, command, &err)))
		return message_error("%s", err.message);
	if (!request->target_option)
		VECTOR_PUSH(&request->target.ids, (uint32_t)counting.child.pid);
	request->target.separate = request->by_cpu || request->by_thread;
	child_catch_signals();
	resource_limit_raise(RLIMIT_NOFILE);
	if (!meters_open(&counting.meters, &events, &request->target, &err) ||
	    !begin(&counting, &err))
		return message_error("%s", err.message);
	const int status = count_until_done(&counting, &err) ? 0 : message_error("%s", err.message);

	if (!command[0])
		return status;
	if (!counting.child.ended)
		goes_on_until(&counting, CHILD_NO_DEADLINE);
	child_report_failure(&counting.child);
	return status ? status : child_exit_status(&counting.child);
}

int main(int argc, char **argv)
{
	file_reserve_streams();

	AUTO(request_free) struct request request = { 0 };
	const struct option_group group = { options, COUNT_OF(options), take_option, &request };
	const struct command_spec command = {
		.name = "pccount",
		.synopsis = "[OPTIONS] COMMAND... | -p PIDS | -r TIDS | -C CPUS | -s",
		.summary = "Count events, without sampling.",
		.examples = "pccount make                          time it, and count the usual "
			    "events\n"
			    "pccount -e faults -p 1234 -t          count for each thread of a "
			    "process\n"
			    "sudo pccount -s -c -b -i 1000:10      count for each CPU, for ten "
			    "seconds\n",
		.groups = &group,
		.group_count = 1,
		.habits = perf_habits,
		.options_first = true,
	};
	struct error err = { 0 };
	const int first = options_parse(&command, argc, argv, &err);

	if (first < 0 || !check_request(&request, argv[first], &err))
		return message_error("%s", err.message);
	return count(&request, argv + first);
}
