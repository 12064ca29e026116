/* The source of WALL_CLOCK: all of each thread's time, waiting included. */
#pragma once

#include "daemon/sources/source.h"

extern const struct source_type waits_source;

/* Puts WALL_CLOCK before the events that were asked for. */
void waits_add_event(event_list *events);
/* Adds to a run what privilege brings. Returns the bit of WAKER_CLOCK among its events, or 0. */
uint32_t waits_describe_run(const struct live_options *options, struct run *run);
