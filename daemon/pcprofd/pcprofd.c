/* pcprofd: the profiling daemon. pcontrol or a service manager starts it. */
#include <fcntl.h>
#include <sys/un.h>
#include <unistd.h>

#include "daemon/pcprofd/loop.h"
#include "daemon/pcprofd/shared/protocol.h"
#include "lib/base/file.h"
#include "lib/base/message.h"
#include "lib/base/options.h"

enum {
	OPTION_SESSION_DIR = OPTION_FIRST_LONG,
	OPTION_PAUSED,
};

static const struct option_spec option_specs[] = {
	{ 'f', "foreground", NULL, "stay in the foreground, and also log to stderr" },
	{ OPTION_PAUSED, "paused", NULL, "take no samples until 'pcontrol --start'" },
	{ OPTION_SESSION_DIR, "session-dir", "DIR", "use DIR instead of the setup's directory" },
	{ 'V', "verbose", NULL, "log each request, and the sample count every two seconds" },
};

static bool handle_option(void *context, int id, const char *value, struct error *err)
{
	struct service_options *options = context;

	options->foreground |= id == 'f';
	options->paused |= id == OPTION_PAUSED;
	options->verbose |= id == 'V';
	if (id == OPTION_SESSION_DIR)
		options->directory = value;
	return !value || *value || fail(err, "the value is empty");
}

static bool parse_arguments(struct service_options *options, int argc, char **argv,
			    struct error *err)
{
	const struct option_group group = { option_specs, COUNT_OF(option_specs), handle_option,
					    options };
	const struct command_spec command = {
		.name = "pcprofd",
		.synopsis = "[OPTIONS]",
		.summary = "Collect samples as the stored setup says. pcontrol sets it up and "
			   "steers it.",
		.examples = "sudo pcontrol --start            # starts pcprofd\n"
			    "sudo pcprofd --foreground        # until Ctrl-C or SIGTERM\n",
		.groups = &group,
		.group_count = 1,
	};
	const int first = options_parse(&command, argc, argv, err);

	return first >= 0 &&
	       (first == argc || fail(err, "unexpected argument \"%s\"", argv[first]));
}

/* The sd_notify protocol. */
static void notify_service_manager(void)
{
	const char *name = getenv("NOTIFY_SOCKET");
	struct sockaddr_un address = { .sun_family = AF_UNIX };
	const size_t length = name ? strlen(name) : 0;

	if (!length || length >= sizeof address.sun_path)
		return;
	AUTO_CLOSE int fd = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);

	memcpy(address.sun_path, name, length);
	if (*name == '@')
		*address.sun_path = '\0';
	if (fd >= 0)
		sendto(fd, "READY=1", strlen("READY=1"), MSG_NOSIGNAL, (struct sockaddr *)&address,
		       (socklen_t)(offsetof(struct sockaddr_un, sun_path) + length));
}

/* Tells the waiting parent how the start went. */
static void report_to_parent(int parent, struct service *service, const struct error *failure)
{
	AUTO(daemonrc_free) struct daemonrc reply = { 0 };

	service_tell_warnings(service, &reply);
	if (failure)
		daemonrc_add(&reply, REPLY_ERROR, failure->message);
	socket_send(parent, &reply);
	close(parent);
}

/* `parent` is -1 in the foreground. Returns the exit status. */
static int serve(const struct service_options *options, int signals, int parent)
{
	AUTO(service_free) struct service service;
	struct error err, ignored;

	if (!service_open(&service, options, &err)) {
		if (options->foreground)
			message_error("%s", err.message);
		service.log.echo = false;
		log_line(&service.log, "cannot start: %s", err.message);
		service_shut_down(&service, &ignored);
		if (!options->foreground)
			report_to_parent(parent, &service, &err);
		return 1;
	}
	if (options->foreground)
		notify_service_manager();
	else
		report_to_parent(parent, &service, NULL);
	if (loop_run(&service, signals, &err))
		return 0;
	log_line(&service.log, "error: %s", err.message);
	return 1;
}

/* Stderr goes to the log, once that is open. */
static bool detach_streams(struct error *err)
{
	AUTO_CLOSE int null = open("/dev/null", O_RDWR | O_CLOEXEC);

	return (null >= 0 && dup2(null, STDIN_FILENO) >= 0 && dup2(null, STDOUT_FILENO) >= 0) ||
	       fail_errno(err, "cannot open /dev/null");
}

static int await_child(int child)
{
	AUTO(daemonrc_free) struct daemonrc reply = { 0 };
	struct error err;

	if (!socket_receive(child, &reply))
		return message_error("the daemon died while starting: see its log");
	return socket_unpack_reply(&reply, &err) ? 0 : message_error("%s", err.message);
}

static int run(const struct service_options *options, int parent)
{
	struct error err;
	AUTO_CLOSE int signals = loop_catch_signals(&err);

	return signals < 0 ? message_error("%s", err.message) : serve(options, signals, parent);
}

/* The parent exits once the daemon is ready, or has failed, and shows its warnings. */
static int run_in_background(const struct service_options *options)
{
	struct error err;
	int ends[2];

	/* A daemon that kept its starter's pipes open would keep their readers waiting. */
	closefrom(STDERR_FILENO + 1);
	if (!detach_streams(&err))
		return message_error("%s", err.message);
	const pid_t pid = socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) ? -1 : fork();

	if (pid < 0) {
		fail_errno(&err, "cannot start the daemon");
		return message_error("%s", err.message);
	}
	close(ends[pid ? 1 : 0]);
	if (pid)
		return await_child(ends[0]);
	setsid();
	return run(options, ends[1]);
}

int main(int argc, char **argv)
{
	inspector_serve_if_asked(argc, argv);
	file_reserve_streams();

	struct service_options options = { 0 };
	struct error err;

	if (!parse_arguments(&options, argc, argv, &err))
		return message_error("%s", err.message);
	return options.foreground ? run(&options, -1) : run_in_background(&options);
}
