#include "control/pcontrol/client.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include "daemon/pcprofd/shared/directory_lock.h"
#include "daemon/pcprofd/shared/protocol.h"
#include "lib/base/file.h"
#include "lib/base/file_name.h"
#include "lib/base/memory.h"
#include "lib/base/message.h"
#include "lib/base/scratch.h"
#include "lib/base/text.h"
#include "lib/config/process_id.h"

enum {
	STOPPED_CHECK_MS = 2000,
	CHECKS_BEFORE_NOTICE = 10,
	EXIT_PATIENCE_MS = 10000,
	/* For a daemon that holds the lock but is between starting or dying and listening. */
	TRANSITION_MS = 20,
	TRANSITION_TRIES = 25,
};

enum outcome {
	ANSWERED,
	NO_DAEMON,
	UNREACHABLE,
};

void client_free(struct client *client)
{
	free(client->directory);
	daemonrc_free(&client->reply);
	*client = (struct client){ 0 };
}

/* Naming a large binary can take a while, so only a daemon that cannot run is given up on. */
static bool await_reply(int fd, pid_t pid, struct error *err)
{
	struct pollfd reply = { .fd = fd, .events = POLLIN };

	for (int checks = 1; poll(&reply, 1, STOPPED_CHECK_MS) <= 0; checks++) {
		if (process_is_stopped(pid))
			return fail(err,
				    "the daemon (pid %d) is stopped by a signal: continue it with "
				    "'kill -CONT %d'",
				    pid, pid);
		if (checks == CHECKS_BEFORE_NOTICE)
			message_plain("Still waiting for the daemon (pid %d)...", pid);
	}
	return true;
}

static enum outcome exchange(struct client *client, const char *command, const char *argument,
			     struct error *err)
{
	AUTO(daemonrc_free) struct daemonrc request = { 0 };
	struct ucred daemon;
	AUTO_CLOSE int fd = socket_connect(client->directory, &daemon, err);

	daemonrc_free(&client->reply);
	client->state = DAEMON_DOWN;
	if (fd < 0)
		return err->code ? UNREACHABLE : NO_DAEMON;
	client->pid = daemon.pid;
	daemonrc_add(&request, REQUEST_COMMAND, command);
	if (argument)
		daemonrc_add(&request, REQUEST_ARGUMENT, argument);
	const bool sent = socket_send(fd, &request);

	if (sent && !await_reply(fd, daemon.pid, err))
		return UNREACHABLE;
	const char *state = sent && socket_receive(fd, &client->reply)
				    ? daemonrc_get(&client->reply, REPLY_STATE)
				    : NULL;

	if (!state) {
		fail(err, "the daemon (pid %d) ended before it answered: see its log", daemon.pid);
		return NO_DAEMON;
	}
	client->state = strcmp(state, "running") ? DAEMON_PAUSED : DAEMON_RUNNING;
	return ANSWERED;
}

static void await_exit(int watch, int milliseconds)
{
	poll(&(struct pollfd){ .fd = watch, .events = POLLIN }, 1, milliseconds);
}

bool client_find(struct client *client, const char *directory, struct error *err)
{
	char *real = file_name_real(directory);

	client_free(client);
	client->directory = real;
	for (int tries = 0; tries < TRANSITION_TRIES; tries++) {
		const enum outcome outcome = exchange(client, COMMAND_STATUS, NULL, err);

		if (outcome != NO_DAEMON)
			return outcome == ANSWERED;
		const pid_t holder = lock_clear_stale(client->directory);

		if (!holder)
			break;
		AUTO_CLOSE int watch = process_watch(holder);

		await_exit(watch, TRANSITION_MS);
	}
	return true;
}

bool client_request(struct client *client, const char *command, const char *argument,
		    struct error *err)
{
	return exchange(client, command, argument, err) == ANSWERED &&
	       socket_unpack_reply(&client->reply, err);
}

bool client_shut_down(struct client *client, struct error *err)
{
	AUTO_CLOSE int watch = process_watch(client->pid);

	if (!client_request(client, COMMAND_SHUTDOWN, NULL, err))
		return false;
	if (watch >= 0)
		await_exit(watch, EXIT_PATIENCE_MS);
	return true;
}

bool client_launch(struct client *client, bool verbose, struct error *err)
{
	AUTO_FREE char *program = scratch_sibling_program("pcprofd");
	AUTO_FREE char *directory = xasprintf("--session-dir=%s", client->directory);
	char *const argv[] = { program, directory, "--paused", verbose ? "--verbose" : NULL, NULL };
	int status = 0;
	pid_t pid;

	signal(SIGCHLD, SIG_DFL);
	errno = posix_spawnp(&pid, program, NULL, NULL, argv, environ);
	if (errno || TEMP_FAILURE_RETRY(waitpid(pid, &status, 0)) < 0)
		return fail_errno(err, "cannot run %s", program);
	if (WIFSIGNALED(status))
		return fail(err, "%s was killed by signal %d", program, WTERMSIG(status));
	return !WEXITSTATUS(status) || fail(err, "%s", "");
}
