/* pcrecord: profile a command, some processes, a cgroup or the system, with no daemon. */
#include <ctype.h>

#include "control/common/event_option.h"
#include "control/common/setting_options.h"
#include "control/pcrecord/recorder.h"
#include "lib/base/file.h"
#include "lib/base/message.h"
#include "lib/store/directory.h"

enum {
	OPTION_DURATION = OPTION_FIRST_LONG
};

static const struct option_spec options[] = {
	{ 'd', "session-dir", "DIR", "record into DIR; default ./" SESSION_LOCAL_DIRECTORY },
	{ 'a', "append", NULL,
	  "add to the current session, instead of making it the previous one" },
	{ OPTION_DURATION, "duration", "TIME", "stop after this long: 500ms, 30s, 5m" },
	{ 'l', "lazy-conversion", NULL, "accepted for operf's sake; there is nothing to convert" },
	{ 'V', "verbose", "[LIST]", "say what is being recorded" },
	{ 0, NULL, NULL, "What to sample" },
	{ 'e', "events", "SPEC,...", "NAME[:COUNT[:UNITMASK[:KERNEL[:USER]]]]; pchelp lists them" },
	{ 'g', "callgraph", "[DEPTH]", "record call stacks; the default depth is 1024" },
	{ 't', "separate-thread", NULL, "keep threads apart" },
	{ 'c', "separate-cpu", NULL, "keep CPUs apart" },
	{ 's', "system-wide", NULL, "profile everything; with a command, until it ends" },
};

struct arguments {
	struct recorder_request request;
	struct settings settings;
};

static void arguments_free(struct arguments *arguments)
{
	setup_free(&arguments->request.setup);
	settings_free(&arguments->settings);
}

static bool set_flag(struct recorder_request *request, int letter)
{
	request->append |= letter == 'a';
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

static bool add_events(struct settings *settings, const char *value, struct error *err)
{
	AUTO(text_list_free) text_list specs = { 0 };

	if (!event_option_split(&specs, value, err))
		return false;
	VECTOR_EACH(spec, &specs)
		if (!settings_add(settings, SETTING(events), *spec, err))
			return false;
	return true;
}

static bool handle_option(void *context, int id, const char *value, struct error *err)
{
	struct arguments *arguments = context;
	struct recorder_request *request = &arguments->request;

	switch (id) {
	case 'd':
		request->directory = value;
		return *value || fail(err, "the value is empty");
	case OPTION_DURATION:
		return parse_duration(value, &request->duration, err) &&
		       (request->duration > 0 || fail(err, "it must be more than zero"));
	case 'V':
		request->verbose = true;
		return true;
	case 'e':
		return add_events(&arguments->settings, value, err);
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

static bool check_target(const struct recorder_request *request, struct error *err)
{
	const bool attached = request->setup.processes.count || request->setup.cgroup;

	if (attached && request->system_wide)
		return fail(err, "give only one of --pid, --cgroup and --system-wide");
	if (attached && request->command)
		return fail(err, "a command cannot go with --pid or --cgroup: to stop after a "
				 "while, use --duration");
	if (!attached && !request->system_wide && !request->command)
		return fail(err, "nothing to profile: give a command, --pid=LIST, --cgroup=PATH or "
				 "--system-wide; see 'pcrecord --help'");
	return true;
}

/* `perf record -a sleep 10` is a strong habit, and here it would quietly profile sleep. */
static void warn_of_perf_habit(const struct recorder_request *request)
{
	if (request->append && !request->system_wide && request->command &&
	    !strcmp(text_base_name(request->command[0]), "sleep"))
		message_warning("-a is --append, so only sleep itself is profiled. For the whole "
				"system, as with perf's -a, use -s");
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
			    "pcrecord -p 1234,1240 --duration=30s\n"
			    "sudo pcrecord -s -e CPU_CLOCK:250000 --duration=10s\n",
		.groups = groups,
		.group_count = COUNT_OF(groups),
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
	return settings_apply(&arguments->settings, &arguments->request.setup, err) &&
	       check_target(&arguments->request, err);
}

int main(int argc, char **argv)
{
	inspector_serve_if_asked(argc, argv);
	file_reserve_streams();

	AUTO(arguments_free)
	struct arguments arguments = {
		.request = { .setup = setup_default(), .directory = SESSION_LOCAL_DIRECTORY },
	};
	struct error err;

	arguments.request.setup.separate = SEPARATE_LIBRARY | SEPARATE_KERNEL;
	if (!parse_arguments(&arguments, argc, argv, &err))
		return message_error("%s", err.message);
	warn_of_perf_habit(&arguments.request);
	return recorder_run(&arguments.request);
}
