/* What privilege adds: the BPF programs that report switches and wake-ups, and pick waits. */
#pragma once

#include "daemon/sources/source.h"
#include "lib/base/buffer.h"

struct scheduler;

/* NULL if the build, the kernel or the user's privileges do not allow it. */
struct scheduler *scheduler_open(struct source_host *host, struct error *err);
/* Accepts NULL. */
void scheduler_close(struct scheduler *scheduler);

/* The descriptor to give to PERF_EVENT_IOC_SET_BPF. */
int scheduler_wait_filter(const struct scheduler *scheduler);
/* Switches and wake-ups are reported between these two. */
bool scheduler_start(struct scheduler *scheduler, struct error *err);
void scheduler_stop(struct scheduler *scheduler);

/* Appends each new report that wake_up.h describes, in the order of time. */
void scheduler_take_reports(struct scheduler *scheduler, struct buffer *out);
/* Whether some have found no room since the last call. */
bool scheduler_missed_reports(struct scheduler *scheduler);
