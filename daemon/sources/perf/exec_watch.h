/*
 * Reads the arguments of each new program while it is still there.
 *
 * No perf record holds arguments, and by the time that the collector meets an exec, a short script
 * has ended. So a thread has small rings of its own, which get only the records about processes and
 * wake it at once. It reads procfs, and keeps the result until the collector reaches that exec.
 *
 * It is an aid: where it cannot open its events or falls behind, the collector looks for itself.
 */
#pragma once

#include "daemon/process/command.h"
#include "daemon/sources/perf/sampler.h"

struct exec_watch;

/* Watches what the sampler samples. NULL, which the functions below accept, if it cannot. */
struct exec_watch *exec_watch_start(const struct sampler *sampler);
void exec_watch_stop(struct exec_watch *watch);

/* What was found for this exec record, for the caller to release; or NULL. Ask in time order. */
struct command *exec_watch_take(struct exec_watch *watch, const struct record *exec);
