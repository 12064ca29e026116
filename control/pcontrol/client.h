/* pcontrol's connection to the daemon of one session directory. */
#pragma once

#include <sys/types.h>

#include "lib/config/daemonrc.h"

enum daemon_state {
	DAEMON_DOWN,
	DAEMON_PAUSED,
	DAEMON_RUNNING,
};

struct client {
	char *directory;         /* a real path */
	enum daemon_state state; /* what the daemon was doing before the last request */
	pid_t pid;
	struct daemonrc reply; /* the daemon's answer to the last request */
};

void client_free(struct client *client);

/* Asks for the status, and clears a stale lock. Finding no daemon is no failure. */
bool client_find(struct client *client, const char *directory, struct error *err);
/* Returns once the daemon has done it, having shown its warnings. `argument` may be NULL. */
bool client_request(struct client *client, const char *command, const char *argument,
		    struct error *err);
/* Also waits for the process to end. */
bool client_shut_down(struct client *client, struct error *err);

/* Starts a paused daemon. If that fails it says why itself, and `err` has an empty message. */
bool client_launch(struct client *client, bool verbose, struct error *err);
