/*
 * Live collection, for pcprofd and pcrecord: events, rings and probes feeding a collector.
 *
 * It runs on threads of its own, which block every signal. The calls below come from one other
 * thread and return when their work is done.
 */
#pragma once

#include "daemon/collector/collector.h"
#include "events/events.h"

enum live_scope {
	SCOPE_SYSTEM,
	SCOPE_COMMAND,   /* one pid: a child that is held before its exec; sampling starts there */
	SCOPE_PROCESSES, /* running processes, with their threads and future children */
	SCOPE_CGROUP,
};

enum live_unwind {
	UNWIND_AUTO,
	UNWIND_FRAME_POINTERS
};

enum {
	LARGEST_STACK_COPY = 65528
};

struct lock_sampling {
	uint64_t threshold_ns;
	uint32_t acquire_rate, contention_rate;
};

/* Everything that it points to must outlive the collection. */
struct live_options {
	const char *collector; /* "pcprofd" or "pcrecord" */
	const char *target;    /* as struct run's */
	const char *directory; /* the session directory, which exists; `current` is written */
	struct session_options store;
	const event_list *events;
	const text_list *warnings; /* to store in the run; the caller has already shown them */
	uint32_t separate;

	enum live_scope scope;
	number_list pids;
	const char *cgroup; /* a directory, or a path below the cgroup mount */

	uint32_t stack_depth; /* 0 for a flat profile */
	enum live_unwind unwind;
	uint32_t stack_size; /* bytes; 0 for the default */

	const char *vmlinux;
	bool no_vmlinux;
	text_list images;
	uint64_t buffer_size, buffer_watershed, cpu_buffer_size; /* in samples; 0 for the default */

	bool locks;
	struct lock_sampling lock_sampling;
	text_list paths; /* --path specifications */
	bool path_files; /* keep DIR/perf/ current */

	/* Hears each new warning once, on any thread. */
	void (*warn)(void *context, const char *text);
	void *context;
};

struct live;

/* Opens the events, paused, and only then the session: a refusal leaves it untouched. */
struct live *live_open(const struct live_options *options, struct error *err);
/* Stops, commits and frees, even on failure. `last`, if not NULL, gets the final figures. */
bool live_close(struct live *live, struct collector_progress *last, struct error *err);

/* Returns once sampling is live; with SCOPE_COMMAND, once the child may be let go. */
bool live_start(struct live *live, struct error *err);
/* Both return once everything sampled so far is committed and named. */
bool live_stop(struct live *live, struct error *err);
bool live_dump(struct live *live, struct error *err);

/*
 * Closes the session, calls `move` to save or remove it, and goes on in a new run of whatever is
 * then `current`, also if `move` failed. Sampling is not interrupted.
 */
bool live_switch_session(struct live *live, bool (*move)(void *context, struct error *err),
			 void *context, struct error *err);

/* Makes DIR/perf/ anew, if the options ask for it. Opening has done that once. */
void live_serve_files(struct live *live);

/* False if locks were not asked for, or cannot be measured. */
bool live_watches_locks(struct live *live);
bool live_set_lock_sampling(struct live *live, struct lock_sampling sampling, struct error *err);
/* Never waits for the store. The figures are at most a quarter of a second old. */
void live_progress(struct live *live, struct collector_progress *progress);
/* Whether a --path specification is well formed and this build supports it. */
bool live_check_path(const char *spec, struct error *err);
