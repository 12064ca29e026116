/* pcrecord: profile a command, some processes, a cgroup or the system, with no daemon. */
#include <ctype.h>

#include "control/common/event_option.h"
#include "control/common/setting_options.h"
#include "control/pcrecord/frequency.h"
#include "control/pcrecord/recorder.h"
#include "daemon/live/live.h"
#include "lib/base/file.h"
#include "lib/base/message.h"
#include "lib/config/session_name.h"
#include "lib/store/directory.h"

enum {
	OPTION_DURATION = OPTION_FIRST_LONG,
	OPTION_APPEND,
	OPTION_NAME,
	OPTION_REPEAT,
	OPTION_CALL_GRAPH,
	OPTION_FOR_PCTOP,
};

enum {
	MOST_REPEATS = 1000
};

static const struct option_spec options[] = {
	{ 'd', "session-dir", "DIR", "record into DIR; default ./" SESSION_LOCAL_DIRECTORY },
	{ 'o', "output", "FILE.db", "record into this file instead" },
	{ OPTION_NAME, "name", "NAME",
	  "also keep the recording as session:NAME, until it is removed" },
	{ OPTION_APPEND, "append", NULL,
	  "add to the current session, instead of making it the previous one" },
	{ 'a', "again", NULL, "the same, but only if that session recorded the same command" },
	{ OPTION_REPEAT, "repeat", "N", "run the command N times into one session" },
	{ OPTION_DURATION, "duration", "TIME", "stop after this long: 500ms, 30s, 5m" },
	{ 'l', "lazy-conversion", NULL, "accepted for operf's sake; there is nothing to convert" },
	{ OPTION_FOR_PCTOP, "for-pctop", "DIR",
	  "record into DIR for pctop; with no target, the whole system" },
	{ 'V', "verbose", "[LIST]", "say what is being recorded" },
	{ 0, NULL, NULL, "What to sample" },
	{ 'e', "events", "SPEC,...", "NAME[:COUNT[:UNITMASK[:KERNEL[:USER]]]]; pchelp lists them" },
	{ 'F', "freq", "HZ", "take about HZ samples a second on a busy CPU; default 1000; or max" },
	{ 'g', "callgraph", "[DEPTH]", "record call stacks; the default depth is 1024" },
	{ OPTION_CALL_GRAPH, "call-graph", "dwarf|fp", "perf's spelling of -g with --unwind" },
	{ 't', "separate-thread", NULL, "keep threads apart" },
	{ 'c', "separate-cpu", NULL, "keep CPUs apart" },
	{ 's', "system-wide", NULL, "profile everything; with a command, until it ends" },
};

static const struct option_habit perf_habits[] = {
	{ "--all-cpus", "use -s" },
	{ "--count", "the count follows the event, as in -e CPU_CLOCK:250000" },
	{ "--tid", "record the process with -p, and report with tid:N" },
	{ "-G", "use --cgroup=PATH" },
	{ "--off-cpu --switch-events", "use --wall" },
	{ "--all-user", "give the event perf's modifier, as in -e cycles:u" },
	{ "--all-kernel", "give the event perf's modifier, as in -e cycles:k" },
	{ "-m --mmap-pages", "use --cpu-buffer-size=SAMPLES" },
	{ "-D --delay", "record it all, and report with since:+TIME" },
	{ "-z --compression-level", "sessions are always compressed" },
	{ "-T --timestamp --sample-cpu", "each sample's time, thread and CPU are always kept" },
	{ "-N -B --no-buildid --no-buildid-cache", "no binaries are copied; see pcarchive" },
	{ "-q --quiet", "its messages go to standard error, which you can redirect" },
	{ "-i --no-inherit", "record it all, and report with tgid:N or command:NAME" },
	{ "--uid", "use --cgroup=PATH with the user's slice" },
	{ "--filter", "tracepoints are counted without their fields" },
	{ "-b -j --branch-any --branch-filter", "branch records are not taken" },
	{ 0 },
};

struct arguments {
	struct request request;
	struct settings settings;
	const char *pctop_directory; /* or NULL */
	bool counts_given;           /* some event has a count of its own */
};

static void arguments_free(struct arguments *arguments)
{
	setup_free(&arguments->request.setup);
	settings_free(&arguments->settings);
}

static bool set_flag(struct request *request, int letter)
{
	if (letter == 'a' && request->append == APPEND_NEVER)
		request->append = APPEND_SAME_COMMAND;
	request->system_wide |= letter == 's';
	request->setup.separate |= letter == 't' ? SEPARATE_THREAD : 0;
	request->setup.separate |= letter == 'c' ? SEPARATE_CPU : 0;
	return strchr("astcl", letter);
}

static bool set_callgraph(struct arguments *arguments, const char *value, struct error *err)
{
	if (value && isdigit((uint8_t)*value))
		return settings_add(&arguments->settings, SETTING(stack_depth), value, err);
	/* operf's -g takes no value, so people bundle it: -gt. */
	for (const char *letter = value; letter && *letter; letter++)
		if (!set_flag(&arguments->request, *letter))
			return fail(err, "\"%s\" is not a depth: write -g alone, or like -g64",
				    value);
	arguments->request.setup.stack_depth = DEEPEST_STACK;
	return true;
}

/* perf's form is METHOD[,STACK_BYTES]. */
static bool set_call_graph(struct settings *settings, const char *value, struct error *err)
{
	const char *size = text_starts_with(value, "dwarf,") ? strchr(value, ',') + 1 : NULL;

	if (!strcmp(value, "fp"))
		return settings_add(settings, SETTING(unwind), value, err);
	if (!size && strcmp(value, "dwarf") != 0)
		return fail(err, "\"%s\" is neither dwarf (unwind tables) nor fp (frame pointers)",
			    value);
	return settings_add(settings, SETTING(unwind), "auto", err) &&
	       (!size || settings_add(settings, SETTING(stack_size), size, err));
}

static bool add_events(struct arguments *arguments, const char *value, struct error *err)
{
	AUTO(text_list_free) text_list specs = { 0 };

	if (!event_option_split(&specs, value, err))
		return false;
	VECTOR_EACH(spec, &specs) {
		const char *colon = strchr(*spec, ':');

		arguments->counts_given |= colon && strtoull(colon + 1, NULL, 0);
		if (!settings_add(&arguments->settings, SETTING(events), *spec, err))
			return false;
	}
	return true;
}

static bool handle_option(void *context, int id, const char *value, struct error *err)
{
	struct arguments *arguments = context;
	struct request *request = &arguments->request;

	switch (id) {
	case 'd':
		request->directory = value;
		return *value || fail(err, "the value is empty");
	case 'o':
		request->output = value;
		return text_ends_with(value, SESSION_SUFFIX) ||
		       fail(err, "a session's file name ends in .db, as in -o profile.db");
	case OPTION_NAME:
		request->name = value;
		if (!strcmp(value, SESSION_PREVIOUS))
			return fail(err, "the next recording takes that name: choose another");
		return session_name_check(value, err);
	case OPTION_APPEND:
		request->append = APPEND_ALWAYS;
		return true;
	case OPTION_REPEAT:
		return parse_number(value, 1, MOST_REPEATS, &request->repeats, err);
	case 'F':
		return frequency_parse(value, &request->frequency, err);
	case OPTION_FOR_PCTOP:
		arguments->pctop_directory = value;
		return true;
	case OPTION_CALL_GRAPH:
		return set_call_graph(&arguments->settings, value, err);
	case OPTION_DURATION:
		return parse_duration(value, &request->duration, err) &&
		       (request->duration > 0 || fail(err, "it must be more than zero"));
	case 'V':
		request->verbose = true;
		return true;
	case 'e':
		return add_events(arguments, value, err);
	case 'g':
		return set_callgraph(arguments, value, err);
	default:
		return set_flag(request, id);
	}
}

static bool is_callgraph(const char *option)
{
	return !strcmp(option, "-g") || !strcmp(option, "--callgraph");
}

/* In `-g 64 make` and `-V debug make`, getopt takes the optional value for the command. */
static bool is_detached_value(const char *option, const char *word)
{
	AUTO_FREE char *level = xasprintf(",%.*s,", (int)strcspn(word, ","), word);

	if (is_callgraph(option))
		return *word && !word[strspn(word, "0123456789")];
	return (!strcmp(option, "-V") || !strcmp(option, "--verbose")) &&
	       strstr(",debug,record,convert,misc,sfile,arcs,all,", level);
}

static bool check_target(const struct request *request, struct error *err)
{
	const bool attached = request->setup.processes.count || request->setup.cgroup;

	if (attached && request->system_wide)
		return fail(err, "give only one of --pid, --cgroup and --system-wide");
	if (request->repeats && !request->command)
		return fail(err, "--repeat needs a command to repeat");
	if (!attached && !request->system_wide && !request->command)
		return fail(err, "nothing to profile: give a command, --pid=LIST, --cgroup=PATH or "
				 "--system-wide; see 'pcrecord --help'");
	return true;
}

static bool check_combination(const struct arguments *arguments, struct error *err)
{
	const struct request *request = &arguments->request;

	if (request->output &&
	    (request->directory || request->name || request->append != APPEND_NEVER))
		return fail(err,
			    "-o writes a new file, so it does not go with -d, --name, --append "
			    "or -a. For the whole system, as with perf's -a, use -s");
	if (request->frequency && arguments->counts_given)
		return fail(err, "give either -F or a count in -e, not both");
	return check_target(request, err);
}

/* In `perf record -c 100000 make` and `perf record -t 1234`, the number would be the command. */
static bool check_perf_number(const char *option, const char *word, struct error *err)
{
	if (!word || !*word || word[strspn(word, "0123456789,")])
		return true;
	if (!strcmp(option, "-c"))
		return fail(err, "-c keeps CPUs apart. For perf's -c %s, write -e EVENT:%s", word,
			    word);
	return strcmp(option, "-t") != 0 || fail(err,
						 "-t keeps threads apart. For perf's -t, record "
						 "the process with -p, and report with tid:%s",
						 word);
}

/* `perf record -a sleep 10` is a strong habit, and here it would quietly profile sleep. */
static void warn_of_perf_habit(const struct request *request)
{
	if (request->append == APPEND_SAME_COMMAND && request_profiles_command(request) &&
	    !strcmp(text_base_name(request->command[0]), "sleep"))
		message_warning("-a appends, so only sleep itself is profiled. For the whole "
				"system, as with perf's -a, use -s");
}

static bool serve_pctop(struct arguments *arguments, struct error *err)
{
	struct request *request = &arguments->request;

	if (request->directory || request->output || request->name)
		return fail(err, "pctop's recording is temporary, so it takes no -d, -o or --name: "
				 "press S to save it");
	request->directory = arguments->pctop_directory;
	request->system_wide |=
		!request->command && !request->setup.processes.count && !request->setup.cgroup;
	return true;
}

/* Stack and lock parameters would do nothing without the feature that they tune. */
static void imply_features(struct arguments *arguments)
{
	const struct settings *settings = &arguments->settings;
	struct setup *setup = &arguments->request.setup;

	setup->locks = settings_get(settings, SETTING(lock_sampling));
	if (settings_get(settings, SETTING(unwind)) || settings_get(settings, SETTING(stack_size)))
		setup->stack_depth = DEEPEST_STACK;
}

static bool parse_arguments(struct arguments *arguments, int argc, char **argv, struct error *err)
{
	const struct option_group groups[] = {
		{ options, COUNT_OF(options), handle_option, arguments },
		settings_option_group(&arguments->settings, SETTINGS_OF_PCRECORD),
	};
	const struct command_spec command = {
		.name = "pcrecord",
		.synopsis = "[OPTIONS] COMMAND [ARGUMENTS...] | -p LIST | --cgroup=PATH | -s",
		.summary = "Profile a command, running processes, a cgroup or the whole system.",
		.examples = "pcrecord make -j8; pcreport -l -t1\n"
			    "pcrecord -g ./server --test; pcreport -c --inclusive -t1\n"
			    "pcrecord --wall ./slow-but-idle; pcreport --by=state\n"
			    "pcrecord --repeat=10 --name=base ./bench\n"
			    "pcrecord -p 1234,1240 --duration=30s\n"
			    "sudo pcrecord -s -e CPU_CLOCK:250000 --duration=10s\n",
		.groups = groups,
		.group_count = COUNT_OF(groups),
		.habits = perf_habits,
		.options_first = true,
	};
	int first;

	while ((first = options_parse(&command, argc, argv, err)) >= 0 && first < argc &&
	       is_detached_value(argv[first - 1], argv[first])) {
		if (!handle_option(arguments, is_callgraph(argv[first - 1]) ? 'g' : 'V',
				   argv[first], err))
			return fail_context(err, "%s", argv[first - 1]);
		argc -= first;
		argv += first;
	}
	if (first < 0)
		return false;
	arguments->request.command = first < argc ? argv + first : NULL;
	imply_features(arguments);
	if (!check_perf_number(argv[first - 1], argv[first], err) ||
	    !settings_apply(&arguments->settings, &arguments->request.setup, err))
		return false;
	const struct setup *setup = &arguments->request.setup;

	/* As with perf, -C means all that runs on those CPUs, and a command only sets the time. */
	arguments->request.system_wide |=
		setup->cpus.count && !setup->processes.count && !setup->cgroup;
	return (!arguments->pctop_directory || serve_pctop(arguments, err)) &&
	       check_combination(arguments, err);
}

int main(int argc, char **argv)
{
	inspector_serve_if_asked(argc, argv);
	file_reserve_streams();

	AUTO(arguments_free)
	struct arguments arguments = {
		.request = { .setup = setup_default() },
	};
	struct error err;

	arguments.request.setup.separate = SEPARATE_LIBRARY | SEPARATE_KERNEL;
	if (!parse_arguments(&arguments, argc, argv, &err))
		return message_error("%s", err.message);
	if (!arguments.request.directory && !arguments.request.output)
		arguments.request.directory = SESSION_LOCAL_DIRECTORY;
	warn_of_perf_habit(&arguments.request);
	return recorder_run(&arguments.request);
}
