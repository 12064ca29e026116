/*
 * The running daemon. It loads the stored setup once, claims a session directory (the lock, the
 * control socket and the log) and collects into its current session until it is shut down. Requests
 * from pcontrol end up as the calls below, all on the main thread.
 */
#pragma once

#include "daemon/live/job.h"
#include "daemon/pcprofd/log.h"
#include "daemon/pcprofd/shared/directory_lock.h"
#include "lib/config/daemonrc.h"

struct service_options {
	const char *directory; /* NULL for the setup's */
	bool foreground, paused, verbose;
};

struct service {
	struct setup setup;
	struct job job;
	char *directory, *session;
	struct lock lock;
	struct log log;
	int listener, abstract_listener;
	struct live *live; /* NULL once it has been shut down */
	bool running, verbose;
	bool recovering; /* the directory was removed, and not all of it is back */
	bool in_trouble; /* as last logged */

	pthread_mutex_t mutex;
	text_list untold; /* warnings that no pcontrol has shown yet */
};

/* Call service_free afterwards, even on failure. */
bool service_open(struct service *service, const struct service_options *options,
		  struct error *err);
/* Commits everything and gives up the directory. */
bool service_shut_down(struct service *service, struct error *err);
void service_free(struct service *service);

bool service_start(struct service *service, struct error *err);
bool service_stop(struct service *service, struct error *err);
bool service_dump(struct service *service, struct error *err);
/* Saves the current session under `name`, or removes it if that is NULL, and begins a new one. */
bool service_renew(struct service *service, const char *name, struct error *err);

/* Fails, saying why, if samples are not reaching the session. */
bool service_check(struct service *service, struct error *err);
/* Logs changes in the above, and mends a directory that was removed. Call it every few seconds. */
void service_tick(struct service *service);
/* Moves the untold warnings into a reply. */
void service_tell_warnings(struct service *service, struct daemonrc *reply);
