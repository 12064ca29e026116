/* What privilege adds: the BPF programs that pick waits for a stack and report wake-ups. */
#pragma once

#include "daemon/sources/source.h"
#include "lib/base/buffer.h"

struct scheduler;

/* NULL if the build, the kernel or the user's privileges do not allow it. */
struct scheduler *scheduler_open(const struct live_options *options, struct error *err);
/* Accepts NULL. */
void scheduler_close(struct scheduler *scheduler);

/* The descriptor to give to PERF_EVENT_IOC_SET_BPF. */
int scheduler_wait_filter(const struct scheduler *scheduler);
/* Wake-ups are reported between these two. */
bool scheduler_start(struct scheduler *scheduler, struct error *err);
void scheduler_stop(struct scheduler *scheduler);

/* Appends each new struct wake_up, traced_wake_up or picked_wait, in the order of time. */
void scheduler_take_wake_ups(struct scheduler *scheduler, struct buffer *out);
/* Warns if some found no room. */
void scheduler_check(const struct scheduler *scheduler, struct collector *collector);
