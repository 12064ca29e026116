/* pcontrol: set up, start and stop the profiling daemon, with opcontrol's command line. */
#include <stdio.h>
#include <unistd.h>

#include "control/pcontrol/actions.h"
#include "control/pcontrol/client.h"
#include "daemon/live/live.h"
#include "lib/base/file.h"
#include "lib/base/message.h"
#include "lib/base/scratch.h"
#include "lib/config/session_name.h"

enum {
	OPTION_SETUP = OPTION_FIRST_LONG,
	OPTION_START_DAEMON,
	OPTION_STATUS,
	OPTION_RESET,
	OPTION_SAVE,
	OPTION_INIT,
	OPTION_DEINIT,
	OPTION_SESSION_DIR,
	OPTION_IGNORED,
	OPTION_XEN,
};

static const struct option_spec action_options[] = {
	{ 0, NULL, NULL, "Actions, one at a time" },
	{ 's', "start", NULL, "start the daemon if need be, and start sampling" },
	{ OPTION_START_DAEMON, "start-daemon", NULL, "start the daemon, but take no samples yet" },
	{ 'd', "dump", NULL, "return once every sample so far can be read" },
	{ 't', "stop", NULL, "stop sampling, and keep the daemon" },
	{ 'h', "shutdown", NULL, "stop sampling, and end the daemon" },
	{ OPTION_STATUS, "status", NULL, "show the daemon's state and the setup" },
	{ OPTION_RESET, "reset", NULL, "delete the current session's samples" },
	{ OPTION_SAVE, "save", "NAME", "keep the current session as NAME, and begin a new one" },
	{ 'l', "list-events", NULL, "list the events that this machine can sample" },
	{ OPTION_INIT, "init", NULL, "do nothing: there is no driver to load" },
	{ OPTION_DEINIT, "deinit", NULL, "the same as --shutdown" },
};

static const struct option_spec setup_options[] = {
	{ 0, NULL, NULL, "Setup, which is remembered; \"none\" undoes most settings" },
	{ OPTION_SETUP, "setup", NULL, "optional, to mark a command as changing the setup" },
	{ OPTION_SESSION_DIR, "session-dir", "DIR",
	  "keep sessions in DIR; with an action and no --setup, for that command only" },
};

static const struct option_spec other_options[] = {
	{ 0, NULL, NULL, "Other options" },
	{ 'V', "verbose", "[LIST]", "with a start action, have the daemon log more" },
	{ OPTION_IGNORED, "kernel-range", "START,END", "ignored" },
	{ OPTION_IGNORED, "note-table-size", "N", "ignored" },
	{ OPTION_IGNORED, "s390hwsampbufsize", "N", "ignored" },
	{ OPTION_XEN, "xen", "FILE", "not supported" },
	{ OPTION_XEN, "active-domains", "LIST", "not supported" },
};

struct arguments {
	struct order order;
	const struct option_spec *action, *second_action;
	const char *directory;
	bool setup, ignored_setting;
};

static void arguments_free(struct arguments *arguments)
{
	settings_free(&arguments->order.settings);
}

static enum action action_of(int id)
{
	switch (id) {
	case 's':
		return ACTION_START;
	case OPTION_START_DAEMON:
		return ACTION_START_DAEMON;
	case 'd':
		return ACTION_DUMP;
	case 't':
		return ACTION_STOP;
	case 'h':
	case OPTION_DEINIT:
		return ACTION_SHUTDOWN;
	case OPTION_STATUS:
		return ACTION_STATUS;
	case OPTION_RESET:
		return ACTION_RESET;
	case OPTION_SAVE:
		return ACTION_SAVE;
	default:
		return ACTION_NONE;
	}
}

static bool handle_action(void *context, int id, const char *value, struct error *err)
{
	struct arguments *arguments = context;
	const struct option_spec *spec = action_options;

	while (spec->id != id)
		spec++;
	if (!arguments->action)
		arguments->action = spec;
	else if (!arguments->second_action)
		arguments->second_action = spec;
	arguments->order.action = action_of(id);
	arguments->order.save_name = value;
	return !value || session_name_check(value, err);
}

static bool check_verbosity(const char *list, struct error *err)
{
	AUTO(text_list_free) text_list levels = { 0 };

	text_split(&levels, list ? list : "", ',');
	VECTOR_EACH(level, &levels) {
		AUTO_FREE char *item = xasprintf(",%s,", *level);

		if (!strstr(",all,sfile,arcs,samples,module,misc,ext,", item))
			return fail(err,
				    "\"%s\" is not one of all, sfile, arcs, samples, module, misc "
				    "and ext",
				    *level);
	}
	return true;
}

static bool handle_option(void *context, int id, const char *value, struct error *err)
{
	struct arguments *arguments = context;

	switch (id) {
	case OPTION_SETUP:
		arguments->setup = true;
		return true;
	case OPTION_SESSION_DIR:
		arguments->directory = value;
		return *value || fail(err, "the value is empty");
	case 'V':
		arguments->order.verbose = true;
		return check_verbosity(value, err);
	case OPTION_IGNORED:
		arguments->ignored_setting = true;
		return true;
	default:
		return fail(err, "Xen profiling is not supported: run pcprof inside each domain");
	}
}

/* With no arguments, prints the help and exits. */
static bool parse_arguments(struct arguments *arguments, int argc, char **argv, struct error *err)
{
	const struct option_group groups[] = {
		{ action_options, COUNT_OF(action_options), handle_action, arguments },
		{ setup_options, COUNT_OF(setup_options), handle_option, arguments },
		settings_option_group(&arguments->order.settings, SETTINGS_OF_PCONTROL),
		{ other_options, COUNT_OF(other_options), handle_option, arguments },
	};
	const struct command_spec command = {
		.name = "pcontrol",
		.synopsis = "[SETUP OPTIONS] [ACTION]",
		.summary = "Set up, start and stop system-wide profiling.",
		.examples = "sudo pcontrol --start; make; sudo pcontrol --shutdown; pcreport -t1\n"
			    "sudo pcontrol --setup --separate=kernel --callgraph=64\n"
			    "sudo pcontrol --setup --locks --lock-sample=1,1000,1\n"
			    "sudo pcontrol --save=before\n",
		.groups = groups,
		.group_count = COUNT_OF(groups),
	};

	if (argc < 2) {
		options_print_help(&command, stderr);
		exit(0);
	}
	const int first = options_parse(&command, argc, argv, err);

	return first >= 0 &&
	       (first == argc ||
		fail(err,
		     "unexpected argument \"%s\": actions are options, such as --start; to "
		     "profile one command, use pcrecord",
		     argv[first]));
}

/* In opcontrol's words. */
static bool check_combination(const struct arguments *arguments, struct error *err)
{
	const struct order *order = &arguments->order;
	const bool starts = order_starts(order);
	const bool has_settings = order->settings.changes.count || arguments->ignored_setting;

	if (arguments->second_action)
		return fail(err, "Option \"--%s\" not valid with other options.",
			    arguments->second_action->name);
	if (arguments->action && !starts && (arguments->setup || has_settings))
		return fail(err, "Option \"--setup\" not valid with \"--%s\".",
			    arguments->action->name);
	if (order->verbose && !starts)
		return fail(err,
			    "Option --verbose may only be used with --start or --start-daemon");
	if (!arguments->action && !has_settings && !arguments->directory)
		return fail(err, "No options specified for --setup.");
	return true;
}

static int list_events(void)
{
	AUTO_FREE char *program = scratch_sibling_program("pchelp");
	struct error err;

	execlp(program, program, (char *)NULL);
	fail_errno(&err, "cannot run %s", program);
	return message_error("%s", err.message);
}

int main(int argc, char **argv)
{
	inspector_serve_if_asked(argc, argv);
	file_reserve_streams();

	AUTO(arguments_free) struct arguments arguments = { 0 };
	struct order *order = &arguments.order;
	struct error err;

	/* Lines then keep their order among the daemon's warnings on stderr. */
	setvbuf(stdout, NULL, _IOLBF, 0);
	if (!parse_arguments(&arguments, argc, argv, &err))
		return message_error("%s", err.message);
	if (!check_combination(&arguments, &err)) {
		message_plain("%s", err.message);
		return 1;
	}
	if (arguments.action && order->action == ACTION_NONE)
		return arguments.action->id == 'l' ? list_events() : 0;
	if (arguments.action && !arguments.setup)
		order->directory = arguments.directory;
	else if (arguments.directory &&
		 !settings_add(&order->settings, SETTING(directory), arguments.directory, &err))
		return message_error("--session-dir: %s", err.message);
	return actions_perform(order);
}
