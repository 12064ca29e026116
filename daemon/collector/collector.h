/*
 * The collector: time-ordered records in, a session out. It follows processes and their maps,
 * unwinds and tallies; threads of its own commit the slices and name what was hit.
 *
 * Use it from one thread at a time. Its program's main() must begin with inspector_serve_if_asked.
 */
#pragma once

#include <pthread.h>

#include "daemon/records/record.h"
#include "daemon/sandbox/server.h"
#include "daemon/unwind/unwind.h"
#include "lib/base/parse.h"
#include "lib/config/sampling.h"
#include "lib/store/writer.h"

struct capture_channel;
struct collector;

struct collector_options {
	const char *session; /* the file */
	struct session_options store;
	/*
	 * Copied. Gives the events, `separate` and `stack_depth`; more events may be added later.
	 */
	const struct run *run;
	/*
	 * The records come from this machine, now, so procfs and kallsyms describe them. Otherwise
	 * a file or the running kernel gives names only if its build ID is the recorded one.
	 */
	bool live;
	enum unwind_machine machine;
	uint32_t stack_events;   /* bit N: the samples of event N carry stacks */
	uint32_t timer_events;   /* bit N: the samples of event N in the idle loop are dropped */
	const char *vmlinux;     /* or NULL */
	bool no_vmlinux;         /* the kernel's image is named no-vmlinux */
	const text_list *images; /* NULL or empty for all; else real paths to keep, as --image */
	const text_list *image_paths; /* or NULL; where else to look for a recording's files */
	/* Optional: hears each new warning once, on any thread. They are also stored in the run. */
	void (*warn)(void *context, const char *text);
	void *context;
};

struct collector_progress {
	uint64_t samples, lost;
	struct error store_error; /* its message is empty unless the last commit failed */
};

struct collector *collector_open(const struct collector_options *options, struct error *err);
/* Commits and names everything, marks the run clean, and frees the collector even on failure. */
bool collector_close(struct collector *collector, struct error *err);

/* The run, for adding events and properties. Changes are stored with the next slice. */
struct run *collector_edit_run(struct collector *collector);
void collector_warn(struct collector *collector, const char *format, ...) PRINTF_LIKE(2, 3);
/*
 * Says whether the run is being set up, as it is at first. Warnings from a set-up describe the
 * settings, so they are repeated in each run that follows a session switch.
 */
void collector_set_up(struct collector *collector, bool setting_up);
/*
 * Gives the build ID that a recording states for a path, for map records that carry none. Call it
 * before those records are handled.
 */
void collector_set_build_id(struct collector *collector, const char *path, const uint8_t *build_id,
			    size_t size);
/* What to add to a recording's times to get Unix time. Until then its samples have no times. */
void collector_set_clock(struct collector *collector, int64_t offset);
/*
 * Stores the command lines of every process, or of one pid (unless 0) and its descendants. Call it
 * before collector_scan.
 */
void collector_keep_command_lines(struct collector *collector, bool of_all, uint32_t launched);
/* Lets runtimes ask for their frames to be copied with samples. It outlives the collector. */
void collector_offer_captures(struct collector *collector, struct capture_channel *channel);

void collector_handle(struct collector *collector, const struct record *record);
/*
 * Ends the slice, which covers the given Unix nanoseconds, and queues it for the store. If the
 * store is behind, a live collector goes on with the same slice, and any other waits.
 */
void collector_flush(struct collector *collector, int64_t start, int64_t end);
/*
 * Waits until the flushed slices are committed and named, and the SQL views agree. `held` is the
 * lock under which the collector is used. It is released while waiting, so that records go on being
 * handled.
 */
bool collector_sync(struct collector *collector, pthread_mutex_t *held, struct error *err);
/* The one call that any thread may make at any time. */
void collector_progress(struct collector *collector, struct collector_progress *progress);

/* Adds to the current slice. */
void collector_add_loss(struct collector *collector, const struct tally_loss *loss);
/* Tallies work that was counted but not sampled. `like` gives all but the place. */
void collector_add_unsampled(struct collector *collector, const struct record *like,
			     uint64_t samples);

/*
 * For a live collector, once the rings are recording and before their records are handled: starts
 * afresh from procfs. With `targets`, only those and their descendants are followed; `held`
 * ones are not sampled until they call exec.
 */
void collector_scan(struct collector *collector, const number_list *targets, bool held);
/* Does now what the first samples would need: starts the sandboxes and reads kernel symbols. */
void collector_prepare(struct collector *collector);
/* Makes a process a target, for when its fork record was lost. */
void collector_follow(struct collector *collector, uint32_t pid);
/* Appends the followed processes that are still running. */
void collector_list_targets(const struct collector *collector, number_list *pids);
/* Ends the run, calls `move`, and goes on in a new run of the file then at the session's path. */
bool collector_switch_session(struct collector *collector,
			      bool (*move)(void *context, struct error *err), void *context,
			      struct error *err);
