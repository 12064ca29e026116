/* From one specification to the event that it names, without asking whether it can be opened. */
#pragma once

#include "events/events.h"

/* `event` is for event_free, even after a failure. */
bool event_look_up(const struct machine *machine, const char *text, enum event_use use,
		   struct event *event, struct error *err);
void event_free(struct event *event);
/* The default count for cycles and instructions. */
uint64_t event_default_cycles(const struct machine *machine);
