/* pcfleet: moves sessions to and from a ClickHouse server. */
#include "config.h"

#include <ctype.h>
#include <signal.h>

#include "control/pcfleet/fleet.h"
#include "lib/base/clock.h"
#include "lib/base/file.h"
#include "lib/base/message.h"
#include "lib/base/options.h"
#include "lib/base/parse.h"
#include "lib/config/daemonrc.h"
#include "lib/fleet/tables.h"
#include "lib/store/directory.h"
#include "lib/store/time_parse.h"

enum {
	OPTION_URL = OPTION_FIRST_LONG,
	OPTION_DATABASE,
	OPTION_CREDENTIALS,
	OPTION_CA_FILE,
	OPTION_CLUSTER,
	OPTION_LABEL,
	OPTION_STEP,
	OPTION_EVERY,
	OPTION_COMMAND_LINES,
	OPTION_SESSION_DIR,
	LARGEST_CREDENTIALS = 1 << 16,
};

enum action {
	ACTION_INIT,
	ACTION_PUSH,
	ACTION_PULL,
	ACTIONS
};

static const char *const action_names[ACTIONS] = { "init", "push", "pull" };

static const struct option_spec options[] = {
	{ OPTION_URL, "url", "URL", "the server's HTTP or HTTPS address" },
	{ OPTION_DATABASE, "database", "NAME", "the database (default: pcprof)" },
	{ OPTION_CREDENTIALS, "credentials", "FILE",
	  "read USER:PASSWORD from FILE (default: $PCFLEET_USER and $PCFLEET_PASSWORD)" },
	{ OPTION_CA_FILE, "ca-file", "FILE", "trust the certificates in FILE" },
	{ 0, NULL, NULL, "For init" },
	{ OPTION_CLUSTER, "cluster", "NAME", "spread the tables over the shards of this cluster" },
	{ 0, NULL, NULL, "For push and pull" },
	{ OPTION_LABEL, "label", "KEY=VALUE",
	  "push: label the host's runs; pull: take only runs so labelled" },
	{ OPTION_STEP, "step", "TIME",
	  "add samples up in steps of TIME; from 1s on, without their milliseconds" },
	{ 0, NULL, NULL, "For push" },
	{ OPTION_EVERY, "every", "TIME", "keep running, and push again after each TIME" },
	{ OPTION_COMMAND_LINES, "command-lines", NULL,
	  "also send command lines, which may hold secrets" },
	{ OPTION_SESSION_DIR, "session-dir", "DIR",
	  "take sessions from DIR (default: the daemon's)" },
	{ 0, NULL, NULL, "For pull" },
	{ 'o', "output", "FILE.db", "the session to write" },
};

struct settings {
	enum action action;
	struct server_options server;
	struct fleet_request request;
	const char *cluster, *credentials_file, *session_directory;
	struct buffer credentials;
};

static void settings_free(struct settings *settings)
{
	text_list_free(&settings->request.sessions);
	text_list_free(&settings->request.hosts);
	text_list_free(&settings->request.labels);
	buffer_free(&settings->credentials);
}

/* These two names are the only words of the user's that become SQL. */
static bool check_identifier(const char *name, struct error *err)
{
	bool plain = *name;

	for (const char *at = name; *at; at++)
		plain &= isalnum((unsigned char)*at) || *at == '_' || *at == '-';
	return plain || fail(err, "\"%s\" must be made of letters, digits, _ and -", name);
}

static bool parse_interval(const char *text, int64_t *interval, struct error *err)
{
	return parse_duration(text, interval, err) &&
	       (*interval > 0 || fail(err, "the time must be more than 0"));
}

static bool take_option(void *context, int id, const char *value, struct error *err)
{
	struct settings *settings = context;

	switch (id) {
	case OPTION_URL:
		settings->server.url = value;
		return true;
	case OPTION_DATABASE:
		settings->server.database = value;
		return check_identifier(value, err);
	case OPTION_CREDENTIALS:
		settings->credentials_file = value;
		return true;
	case OPTION_CA_FILE:
		settings->server.ca_file = value;
		return true;
	case OPTION_CLUSTER:
		settings->cluster = value;
		return check_identifier(value, err);
	case OPTION_LABEL:
		VECTOR_PUSH(&settings->request.labels, xstrdup(value));
		return (*value != '=' && strchr(value, '=')) ||
		       fail(err, "write it as KEY=VALUE, such as role=web");
	case OPTION_STEP:
		return parse_interval(value, &settings->request.step, err);
	case OPTION_EVERY:
		return parse_interval(value, &settings->request.every, err);
	case OPTION_COMMAND_LINES:
		settings->request.command_lines = true;
		return true;
	case OPTION_SESSION_DIR:
		settings->session_directory = value;
		return true;
	default:
		settings->request.output = value;
		return true;
	}
}

static void add_sessions(struct settings *settings, const char *list)
{
	AUTO_FREE char *directory = settings->session_directory
					    ? xstrdup(settings->session_directory)
					    : daemonrc_session_directory();
	AUTO(text_list_free) text_list names = { 0 };

	text_split(&names, list, ',');
	VECTOR_EACH(name, &names)
		VECTOR_PUSH(&settings->request.sessions, text_ends_with(*name, SESSION_SUFFIX)
								 ? xstrdup(*name)
								 : session_path(directory, *name));
}

static bool take_term(struct settings *settings, const char *term, struct error *err)
{
	struct fleet_request *request = &settings->request;
	const bool is_push = settings->action == ACTION_PUSH;
	const char *value = strchr(term, ':') ? strchr(term, ':') + 1 : "";

	if (settings->action == ACTION_INIT)
		return fail(err, "init takes only options, not \"%s\"", term);
	if (text_starts_with(term, "since:"))
		return time_parse(value, clock_wall(), &request->since, err);
	if (text_starts_with(term, "until:"))
		return time_parse(value, clock_wall(), &request->until, err);
	if (is_push && *value && text_starts_with(term, "session:"))
		add_sessions(settings, value);
	else if (is_push && text_ends_with(term, SESSION_SUFFIX))
		VECTOR_PUSH(&request->sessions, xstrdup(term));
	else if (!is_push && *value && text_starts_with(term, "host:"))
		text_split(&request->hosts, value, ',');
	else
		return fail(err,
			    "%s takes %s, since:TIME and until:TIME, not \"%s\"; select anything "
			    "else in the report",
			    action_names[settings->action], is_push ? "session:NAME" : "host:GLOB",
			    term);
	return true;
}

static bool only_for(const struct settings *settings, bool given, bool fits, const char *option,
		     struct error *err)
{
	return !given || fits ||
	       fail(err, "%s does not go with %s", option, action_names[settings->action]);
}

static bool check_options(const struct settings *settings, struct error *err)
{
	const struct fleet_request *request = &settings->request;
	const enum action action = settings->action;

	if (!settings->server.url)
		return fail(err, "name the server, as in --url=http://localhost:8123");
	if (action == ACTION_PULL &&
	    !(request->output && text_ends_with(request->output, SESSION_SUFFIX)))
		return fail(err, "name the session to write, ending in .db, as in -o fleet.db");
	return only_for(settings, settings->cluster, action == ACTION_INIT, "--cluster", err) &&
	       only_for(settings, request->labels.count, action != ACTION_INIT, "--label", err) &&
	       only_for(settings, request->step, action != ACTION_INIT, "--step", err) &&
	       only_for(settings, request->every, action == ACTION_PUSH, "--every", err) &&
	       only_for(settings, settings->session_directory, action == ACTION_PUSH,
			"--session-dir", err) &&
	       only_for(settings, request->command_lines, action == ACTION_PUSH, "--command-lines",
			err) &&
	       only_for(settings, request->output, action == ACTION_PULL, "--output", err);
}

static bool take_operands(struct settings *settings, char **words, struct error *err)
{
	if (!*words)
		return fail(err, "say what to do: init, push or pull; pcfleet --help has examples");
	while (settings->action < ACTIONS && strcmp(*words, action_names[settings->action]) != 0)
		settings->action++;
	if (settings->action == ACTIONS)
		return fail(err, "\"%s\" is not an action; use init, push or pull", *words);
	while (*++words)
		if (!take_term(settings, *words, err))
			return false;
	if (settings->action == ACTION_PUSH && !settings->request.sessions.count)
		add_sessions(settings, SESSION_CURRENT);
	return time_order_range(settings->request.since, &settings->request.until, err) &&
	       check_options(settings, err);
}

static bool find_credentials(struct settings *settings, struct error *err)
{
	struct server_options *server = &settings->server;

	if (!settings->credentials_file) {
		server->password = getenv("PCFLEET_PASSWORD");
		server->user = getenv("PCFLEET_USER") ?: (server->password ? "default" : NULL);
		return true;
	}
	if (!file_read(settings->credentials_file, LARGEST_CREDENTIALS, &settings->credentials,
		       err))
		return false;
	char *line = buffer_text(&settings->credentials);

	line[strcspn(line, "\r\n")] = '\0';
	server->user = strsep(&line, ":");
	server->password = line;
	return line ||
	       fail(err, "%s must hold one line, USER:PASSWORD", settings->credentials_file);
}

#ifdef HAVE_CURL
static bool perform(const struct settings *settings, struct error *err)
{
	AUTO_PTR(server) struct server *server = server_open(&settings->server, err);

	signal(SIGPIPE, SIG_IGN);
	if (!server)
		return false;
	if (settings->action == ACTION_INIT)
		return tables_create(server, settings->server.database, settings->cluster, err);
	return (settings->action == ACTION_PUSH ? fleet_push : fleet_pull)(server,
									   &settings->request, err);
}
#else
static bool perform(const struct settings *settings, struct error *err)
{
	return fail(err,
		    "cannot %s: this pcfleet was built without libcurl; install libcurl's "
		    "development files and build it again",
		    action_names[settings->action]);
}
#endif

int main(int argc, char **argv)
{
	AUTO(settings_free) struct settings settings = { .server.database = "pcprof" };
	const struct option_group group = { options, COUNT_OF(options), take_option, &settings };
	const struct command_spec command = {
		.name = "pcfleet",
		.synopsis = "init|push|pull --url=URL [options] [session:NAME | host:GLOB] "
			    "[since:TIME] [until:TIME]",
		.summary = "Gather many hosts' sessions in ClickHouse, and pull any part back as "
			   "one session.",
		.examples = "pcfleet init --url=http://db:8123\n"
			    "pcfleet push --url=http://db:8123 --label=role=web --every=60s\n"
			    "pcfleet pull --url=http://db:8123 -o fleet.db 'host:web*' since:2h\n"
			    "pcreport -l session:fleet.db\n",
		.groups = &group,
		.group_count = 1,
	};
	struct error err;
	const int first = options_parse(&command, argc, argv, &err);

	if (first < 0 || !take_operands(&settings, argv + first, &err) ||
	    !find_credentials(&settings, &err) || !perform(&settings, &err))
		return message_error("%s", err.message);
	return 0;
}
