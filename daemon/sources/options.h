/*
 * What a live run is asked to record: the user's setup, and what follows from it on this machine.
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
	uint32_t launched;   /* the pid of the user's command, whatever the scope; or 0 */
	const char *vmlinux; /* the setup's, unless that is of another kernel */
	bool path_files;     /* keep DIR/perf/ current */
	/* Set by the source of waits: the BPF program that picks which get a stack, or 0. */
	int wait_filter;

	/* Hears each new warning once, on any thread. */
	void (*warn)(void *context, const char *text);
	void *context;
};

/* With --wall the first event is WALL_CLOCK, which the source of waits counts. */
static inline bool live_is_wall_clock(const struct live_options *options, uint32_t event)
{
	return options->setup->wall && !event;
}

/* The first event has stacks, and so has the CPU event that follows WALL_CLOCK. */
static inline uint32_t live_events_with_stacks(const struct live_options *options)
{
	return options->setup->stack_depth ? 1U + options->setup->wall : 0;
}

static inline bool live_has_targets(const struct live_options *options)
{
	return options->scope == SCOPE_COMMAND || options->scope == SCOPE_PROCESSES;
}
