/*
 * Live collection, for pcprofd and pcrecord: the sources feeding a collector.
 *
 * It runs on threads of its own, which block every signal. The calls below come from one other
 * thread and return when their work is done.
 */
#pragma once

#include "daemon/collector/collector.h"
#include "daemon/sources/options.h"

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

/* Sets a property of the run. It is stored with the next slice, or at the close. */
void live_set_property(struct live *live, const char *key, const char *value);
/* Appends the targets, and their descendants, that are still running. */
void live_list_targets(struct live *live, number_list *pids);

/* False if that source was not asked for, or was refused. */
bool live_has_source(struct live *live, const char *name);
/* Applies those settings of `wanted` that may change during a run: the rates of lock sampling. */
bool live_reconfigure(struct live *live, const struct setup *wanted, struct error *err);

/* Never waits for the store. The figures are at most a quarter of a second old. */
void live_progress(struct live *live, struct collector_progress *progress);
