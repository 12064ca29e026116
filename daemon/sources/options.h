/* What a live run is asked to record: the user's setup, and what follows from it on this machine.
 */
#pragma once

#include "events/events.h"
#include "lib/config/setup.h"

enum live_scope {
	SCOPE_SYSTEM,
	SCOPE_COMMAND,   /* one pid: a child that is held before its exec; sampling starts there */
	SCOPE_PROCESSES, /* running processes and their descendants, present and future */
	SCOPE_CGROUP,
};

/* Everything that it points to must outlive the run. */
struct live_options {
	const struct setup *setup;
	const char *collector; /* "pcprofd" or "pcrecord" */
	const char *target;    /* as struct run's */
	const char *directory; /* the session directory, which exists; `current` is written */
	struct session_options store;
	const event_list *events;
	const text_list *warnings; /* to store in the run; the caller has already shown them */

	enum live_scope scope;
	number_list pids;
	const char *vmlinux; /* the setup's, unless that is of another kernel */
	bool path_files;     /* keep DIR/perf/ current */

	/* Hears each new warning once, on any thread. */
	void (*warn)(void *context, const char *text);
	void *context;
};

static inline bool live_has_targets(const struct live_options *options)
{
	return options->scope == SCOPE_COMMAND || options->scope == SCOPE_PROCESSES;
}
